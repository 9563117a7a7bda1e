# What runs when no config is given. Four simulated generators each make one kind of mistake, or none.
example: results/example

generators:
  faithful:
    memobench: results/example/faithful/memobench
    videoscience: results/example/faithful/videoscience
    worldreasonbench: results/example/faithful/worldreasonbench
  forgetful: # the subject is gone when the camera comes back
    memobench: results/example/forgetful/memobench
    videoscience: results/example/forgetful/videoscience
    worldreasonbench: results/example/forgetful/worldreasonbench
  stale: # the subject comes back as it left
    memobench: results/example/stale/memobench
  never-turns: # the subject never leaves the view
    memobench: results/example/never-turns/memobench

memobench:
  data: results/example/memobench
  ors_frames: 1

videoscience:
  experiments: results/example/videoscience/experiments.csv

worldreasonbench:
  qa: [results/example/worldreasonbench/qa.json]

judge:
  provider: embedded # SmolVLM, which needs no key, and is too weak to rank by
  max_frames: 4 # few, so that it is done in minutes on a CPU

audit: false # this judge ranks nobody, whatever an audit says

backbones:
  preset: portable
