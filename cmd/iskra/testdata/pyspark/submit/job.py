import sys

import units
from pyspark import SparkContext, SparkFiles
from pyspark.sql import SparkSession

sc = SparkContext()
with open(SparkFiles.get("job.conf")) as file:
    print(sc.appName, sc.master, len(file.readlines()), sys.argv[1:])
print(sc.parallelize([1, 2]).map(units.grams).sum(), SparkSession(sc).sql("SELECT 1 / 0, current_timezone()").first()[:])
