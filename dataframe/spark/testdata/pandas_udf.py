"""Runs the benchmark's query with a pandas_udf for each line of input, and prints its answer.

usage: pandas_udf.py URL ROWS
"""

import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.remote(sys.argv[1]).getOrCreate()
normalize = F.pandas_udf(lambda s: "VN-" + s.str.strip().str.upper(), "string", F.PandasUDFType.SCALAR)
frame = spark.range(0, int(sys.argv[2]), 1, 4).select(F.sum(F.length(normalize(F.expr("concat(' acc', id, ' ')")))))
for _ in sys.stdin:
    print(frame.collect()[0][0], flush=True)
spark.stop()
