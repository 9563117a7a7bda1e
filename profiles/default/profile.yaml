# Snakemake applies this profile by itself. `cores` stays out of it, since it would override a cluster profile's.
rerun-incomplete: true
# The workflow locks its results folder instead, in a way that a killed run cannot leave behind.
nolock: true
# Receipts beside the results tell of changed settings and code, from whichever folder the run starts.
rerun-triggers: [mtime]
# The default solver gains nothing on jobs this alike, and is slow on hundreds of them.
scheduler: greedy
# All but `source-cache`, which would lie in the home folder. That is read-only in many containers and on some clusters.
shared-fs-usage:
  [persistence, input-output, software-deployment, software-deployment-cache, sources, storage-local-copies]
