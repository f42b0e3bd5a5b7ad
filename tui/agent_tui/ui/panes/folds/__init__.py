"""What each pane knows: a fold over events, with nothing of the screen in it."""
