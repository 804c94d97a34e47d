"""The shell `pyspark` starts with this."""

from pyspark.sql import SparkSession, SQLContext

spark = SparkSession.builder.getOrCreate()
sc, sql = spark.sparkContext, spark.sql
sqlContext = sqlCtx = SQLContext(sc, spark)
print(f"PySpark {spark.version} on iskra. The SparkSession is 'spark', and the SparkContext is 'sc'.")
