"""Observation, which the Spark Connect client of Spark 3 lacks."""

import uuid
import weakref
from typing import Any

from pyspark.sql import Observation
from pyspark.sql.connect.client import SparkConnectClient
from pyspark.sql.connect.expressions import LiteralExpression

from .frame import DataFrame
from .support import graft

waiting: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()


class Members:
    @property
    def get(self: Any) -> dict[str, Any]:
        assert hasattr(self, "values"), "call DataFrame.observe, and then an action"
        return dict(zip(self.names, self.values, strict=True))


def adapt() -> None:
    graft(Members, Observation)
    observe, build_metrics = DataFrame.observe, SparkConnectClient._build_observed_metrics

    def observe_by_name(frame: Any, observation: Any, *exprs: Any) -> Any:
        if not isinstance(observation, Observation):
            return observe(frame, observation, *exprs)
        assert not hasattr(observation, "names"), "an Observation can be used with a DataFrame only once"
        name = uuid.uuid4().hex
        observation.names, waiting[name] = frame.agg(*exprs).columns, observation
        return observe(frame, name, *exprs)

    def note_metrics(client: Any, metrics: Any) -> Any:
        for observed in metrics:
            if observation := waiting.pop(observed.name, None):
                observation.values = list(map(LiteralExpression._to_value, observed.values))
        return build_metrics(client, metrics)

    DataFrame.observe, SparkConnectClient._build_observed_metrics = observe_by_name, note_metrics
