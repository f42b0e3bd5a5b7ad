"""The live graph: its state, its layout, and the pane and inspector that show them."""
