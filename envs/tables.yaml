# Checks, formulas, scorecards, tables and figures. No torch.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - huggingface-hub==2.8.0
      - matplotlib==3.11.2
      - numpy==2.4.6
      - openpyxl==3.1.5
      - pulp==3.3.2
      - pydantic==2.14.4
      - pyyaml==6.0.5
      - scipy==1.17.1
      - xlrd==2.0.2
