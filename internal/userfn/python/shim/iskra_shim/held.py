"""The server holds each frame's plan, as a JVM would. internal/connect/frames.go has the other side.

So a frame is analyzed where it is built, keeps the views and functions that its names meant then, and costs the
same to build at the end of a long loop as at its start.
"""

import collections
import contextlib
import contextvars
import random
import weakref
from collections.abc import Callable, Iterable
from typing import Any

from pyspark.sql.connect import plan, proto

from .support import VERSION, deep_recursion

# The analysis of a frame goes over all its steps, so to check each of a long chain would take quadratic time.
MAX_CHECKED_STEPS = 200
# These relations stand for an action, and have no frame.
ACTIONS = {"show_string", "html_string", "catalog", "cov", "corr", "approx_quantile"}
KEEP_NAMES = {"with_columns", "filter", "sort", "limit", "set_op", "deduplicate", "fill_na", "drop_na", "repartition"}

# Frames that have gone are reported with the next one, so that the garbage collector makes no call.
released: collections.deque[int] = collections.deque()
# It is set when a column from Column.outer() is put in a plan.
met_outer_column = contextvars.ContextVar("met_outer_column", default=False)


class Held(plan.LogicalPlan):
    """A reference to a frame on the server."""

    def __init__(self, plan_id: int, steps: int, observations: dict[str, Any]) -> None:
        super().__init__(None)
        setattr(self, "_root_plan_id" if hasattr(self, "_root_plan_id") else "_plan_id", plan_id)
        self.steps, self.held_observations = steps, observations
        # The frame is known to have these columns, and may have others.
        self.names: frozenset[str] = frozenset()
        # A frame with an outer column means nothing until it is in its outer query.
        self.is_correlated = False
        weakref.finalize(self, released.append, plan_id).atexit = False  # type: ignore[misc]

    def plan(self, session: Any) -> Any:
        relation = self._create_proto_relation()
        relation.cached_remote_relation.relation_id = "iskra.held"
        return relation

    @property
    def observations(self) -> dict[str, Any]:
        return self.held_observations

    @property
    def is_checked(self) -> bool:
        return self.steps <= MAX_CHECKED_STEPS and not self.is_correlated


class Step(plan.LogicalPlan):
    """A relation that the client has no class for, or not the same one in each version."""

    def __init__(self, child: Any, fill: Callable[[Any, Any], None]) -> None:
        super().__init__(child)
        self.fill = fill

    def plan(self, session: Any) -> Any:
        relation = self._create_proto_relation()
        self.fill(relation, session)
        return relation


def hinted(child: Any, name: str, *parameters: Any) -> Step:
    """Returns one of iskra's hints. A parameter is a string, an int or a Column."""

    def fill(relation: Any, client: Any) -> None:
        relation.hint.name = name
        if child is not None:
            relation.hint.input.CopyFrom(child.plan(client))
        for parameter in parameters:
            expression = relation.hint.parameters.add()
            if isinstance(parameter, str | int):
                setattr(expression.literal, "string" if isinstance(parameter, str) else "integer", parameter)
            else:
                expression.CopyFrom(parameter.to_plan(client))

    return Step(child, fill)


def start_numbering() -> None:
    """The server has one table of frames, for all the processes of a run."""
    with plan.LogicalPlan._lock:
        plan.LogicalPlan._nextPlanId = random.SystemRandom().getrandbits(30) << 32


def inputs_of(step: Any, with_subqueries: bool = True) -> Iterable[Held]:
    subqueries = getattr(step, "_references", ()) if with_subqueries else ()
    found = {id(v): v for v in (*vars(step).values(), *subqueries) if isinstance(v, plan.LogicalPlan)}
    for other in found.values():
        yield from [other] if isinstance(other, Held) else inputs_of(other, with_subqueries)


def hold(step: Any, client: Any) -> Held | None:
    """Returns None for an action."""
    if isinstance(step, Held):
        return step
    request = proto.Plan()
    hint = request.root.hint
    met_outer_column.set(False)
    with deep_recursion():
        hint.input.CopyFrom(step.plan(client))
    if hint.input.WhichOneof("rel_type") in ACTIONS:
        return None
    # A frame that is read twice is analyzed once, so the longest input counts in full.
    counts = sorted(other.steps for other in inputs_of(step))
    steps = 1 if hint.input.hint.name == "iskra.checkpoint" else len(counts) + max(counts, default=1)
    held = Held(step._plan_id, steps, step.observations if VERSION >= (4, 0) else {})
    own_inputs = [step.left] if type(step).__name__ == "LateralJoin" else inputs_of(step, with_subqueries=False)
    held.is_correlated = met_outer_column.get() or any(getattr(other, "is_correlated", False) for other in own_inputs)
    if hint.input.WhichOneof("rel_type") in KEEP_NAMES and isinstance(step._child, Held):
        held.names = step._child.names
    hint.name, hint.input.common.plan_id = "iskra.hold", step._plan_id
    hint.parameters.add().literal.boolean = held.is_checked
    with contextlib.suppress(IndexError):
        for plan_id in iter(released.popleft, None):
            hint.parameters.add().literal.long = plan_id
    client._analyze(method="is_local", plan=request)  # the one question that has the server do nothing more
    return held


def fetch(step: Any, client: Any) -> tuple[Any, Any]:
    """Runs a plan, and returns an Arrow table and its Spark schema."""
    return client.to_table(step.to_proto(client), *([step.observations] if VERSION >= (4, 0) else []))[:2]
