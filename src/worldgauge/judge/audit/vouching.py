"""Whether an audit is of the model that gave a generator's verdicts."""

from worldgauge.scoring.provenance import AuditResult, JudgeIdentity, plain_model_name


def vouching_for(judge: JudgeIdentity, audit: AuditResult) -> AuditResult:
    """The audit as it holds for a generator's verdicts: a pass says nothing about another model."""
    audited = set(map(plain_model_name, audit.answered_by))
    rated_by = getattr(judge, "rated_by", [])
    others = sorted({name for name in [*judge.answered_by, *rated_by] if plain_model_name(name) not in audited})
    if not (audit.passed and audited and others):
        return audit
    failure = (
        f"{', '.join(audit.answered_by)} took it, but {', '.join(others)} gave these verdicts; "
        "set a new judge.server_name to have all asked afresh"
    )
    return audit.model_copy(update={"passed": False, "failures": [failure]})
