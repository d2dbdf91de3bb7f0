"""A statement as sympy, as text and as LaTeX. Only `printed` can be imported without sympy."""
