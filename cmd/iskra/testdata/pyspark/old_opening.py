"""A job as it was written for Spark 1."""

from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession, SQLContext
from pyspark.sql.functions import udf

sc = SparkContext(conf=SparkConf().setMaster("local[*]").setAppName("old"))
sc.setLogLevel("WARN")
context = SQLContext(SparkContext.getOrCreate())
names = sc.broadcast({1: "one"})
context.registerDataFrameAsTable(context.createDataFrame([(1,), (2,)], ["n"]), "numbers")
print(context.sql("SELECT n FROM numbers").select(udf(lambda n: names.value.get(n))("n").alias("name")).collect())
print(sc.appName, context.tableNames(), SparkSession(sc).range(3).count(), isinstance(sc, SparkContext))
print(sc.parallelize([(1,)]).toDF(["n"]).rdd.collect())
sc.stop()
