"""View state: folds over events that know nothing of Textual."""
