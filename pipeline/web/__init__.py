"""The local web page of `samehand review`. Each view has a module here, and a script in static/."""
