"""Small workspaces, written and read back as dictionaries."""


def write_files(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)


def read_tree(root):
    """A folder reads as None, and a link as its target."""
    return {
        str(path.relative_to(root)): (
            path.readlink() if path.is_symlink() else None if path.is_dir() else path.read_bytes()
        )
        for path in root.rglob("*")
    }
