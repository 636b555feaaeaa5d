"""One module a family of algorithms. Each has a `Recipe`, which `qarena.config.qcb.RECIPES` names."""
