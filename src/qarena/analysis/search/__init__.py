"""Tables, figures and the report section of circuit search."""
