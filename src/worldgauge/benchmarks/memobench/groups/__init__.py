"""One module per metric group, with its extractors, its formula and its metrics.

These modules are imported while the Snakefile is parsed, so an extractor imports its backbone when it is called.
"""

from worldgauge.benchmarks.memobench.groups import (
    camera,
    geometry,
    identity,
    judged_memory,
    lpips,
    memory,
    motion,
    ors,
    pixel,
    quality,
    revisit_similarity,
    reward,
    vqa,
)

# In the order of the columns of the reference's per-clip file.
_MODULES = (pixel, lpips, identity, motion, quality, geometry, camera, reward, revisit_similarity, ors, vqa, memory)
GROUPS = {module.GROUP.name: module.GROUP for module in (*_MODULES, judged_memory)}
