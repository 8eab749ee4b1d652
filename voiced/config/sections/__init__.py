"""One module for each section. A field's docstring is shown to users, in the template."""
