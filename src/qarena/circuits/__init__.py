"""Gates, circuits, their sizes, and the objectives that say which is shorter."""
