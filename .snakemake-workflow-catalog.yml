usage:
  mandatory-flags:
    desc: >-
      In a clone, install numpy, openpyxl and xlrd beside Snakemake. A deployed module needs the worldgauge package
      instead, installed from this repository at the same revision. See docs/snakemake.md.
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
