from pyspark.sql import functions as F
from pyspark.sql.types import StringType

RATES = {"PL": 0.23, "DE": 0.19}


def gross(net, country):
    return round(net * (1 + RATES.get(country, 0)), 2)


@F.udf(StringType())
def tidy(name):
    return name and name.strip().title()


def invoice(orders):
    priced = orders.select(tidy("name").alias("name"), F.udf(gross, "double")("net", "country").alias("gross"))
    return priced.withColumn("large", F.col("gross") > 100)
