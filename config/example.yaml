# What runs when no config is given. Four simulated generators each make one kind of mistake, or none.
example: results/example

generators:
  faithful:
    memobench: results/example/faithful/memobench
  forgetful: # the subject is gone when the camera comes back
    memobench: results/example/forgetful/memobench
  stale: # the subject comes back as it left
    memobench: results/example/stale/memobench
  never-turns: # the subject never leaves the view
    memobench: results/example/never-turns/memobench

memobench:
  data: results/example/memobench

backbones:
  preset: portable
