import copy
import gc
import sys
from dataclasses import asdict

from snakemake.utils import min_version

min_version("9.27")

home = Path(workflow.snakefile).parent.absolute()
# A clone needs no install: this process and its jobs take the library from the clone.
if (home / "src" / "worldgauge").is_dir():
    sys.path.insert(0, str(home / "src"))
    search_path = [str(home / "src"), *os.getenv("PYTHONPATH", "").split(os.pathsep)]
    os.environ.update(PYTHONPATH=os.pathsep.join(folder for folder in search_path if folder))
# Pydantic would search every installed package for plugins, in each job.
os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")

from worldgauge.workflow.job import RUN_KEY
from worldgauge.workflow.project import load_project
from worldgauge.workflow.run import Run

given = copy.deepcopy(config)


configfile: str(home / "config" / "config.yaml")


report: "captions/workflow.rst"


project = load_project(workflow, home, config, given)
config.update(project.config | {RUN_KEY: asdict(project.run_facts)})
# A job sees one benchmark, and only the imported files say which models they hold. So the colours are settled here.
models = [project.settings.model_of(name) for own in project.configured for name in own.ranked]
project.layout["figures"] = project.settings.layout().figures.with_models(models).model_dump()
config["figures"] = {**(config.get("figures") or {}), **project.layout["figures"]}
this_run = Run(workflow, rules, project)
gc.freeze()  # what is loaded by now lives to the end, and scanning it for garbage is a third of an idle run


include: "rules/common.smk"
include: "rules/start.smk"
include: "rules/example.smk"
include: "rules/data.smk"
include: "rules/generate.smk"
include: "rules/check.smk"
include: "rules/controls.smk"
include: "rules/weights.smk"
include: "rules/imports.smk"
include: "rules/judge.smk"
include: "rules/judge_checks.smk"
include: "rules/plugins.smk"
include: "rules/scores.smk"
include: "rules/trackers.smk"
include: "rules/tables.smk"
include: "rules/strips.smk"
include: "rules/report.smk"
include: "rules/targets.smk"


for target in project.benchmarks:
    this_run.benchmark_being_included = target

    include: f"rules/{target}.smk"


# The default, as this file's first rule. `default_target` would also override that of a workflow that uses this one.
rule all:
    """Everything that the config has inputs for."""
    input:
        rules.tables.input,
        results / "report/index.html",


this_run.check_rules()

# Any path to a result file is a target, also one that its rule spells otherwise.
for given_path, declared_path in this_run.other_spellings().items():

    rule:
        name:
            given_path
        input:
            declared_path,
