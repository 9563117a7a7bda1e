"""The glue between Snakemake and the library. Nothing here imports torch."""
