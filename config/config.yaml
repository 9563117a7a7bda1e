# Defaults only; see docs/configuration.md. Generated from scripts/worldgauge/settings by `make generated`.
results: results
cache: null
strict: false
clips_per_shard: 16
example: null
generators: {}
memobench:
  data: null
  metrics: null
  mode: both
  limit: null
  max_side: 640
  sample_step: 4
  field_of_view: 70.0
backbones:
  preset: official
  weights: {}
  device: auto
  batch_size: null
  precision: float32
media:
  timeout_seconds: 60.0
  max_frames: 10000
  max_pixels: 16777216
