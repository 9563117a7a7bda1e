"""The methods text: what a paper must say about a run, written from its scorecards and the layout alone."""
