"""The public Python functions. Every job imports them with the package, so they import the rest only when called."""
