import pytest
from pyspark.errors import PySparkAssertionError
from pyspark.sql import functions as F
from pyspark.testing import assertDataFrameEqual
from shop import prices


def test_invoice(spark):
    orders = spark.createDataFrame([(" ola nowak", 100.0, "PL"), (None, 10.0, "US")], ["name", "net", "country"])
    expected = spark.createDataFrame([(None, 10.0, False), ("Ola Nowak", 123.0, True)], ["name", "gross", "large"])
    assertDataFrameEqual(prices.invoice(orders), expected)
    with pytest.raises(PySparkAssertionError):
        assertDataFrameEqual(prices.invoice(orders), expected.limit(1))


def test_broadcast(spark):
    rates = spark.sparkContext.broadcast(prices.RATES)
    assert rates.value["DE"] == 0.19
    rate = F.udf(lambda country: rates.value.get(country), "double")
    assert spark.range(1).select(rate(F.lit("PL"))).first()[0] == 0.23
