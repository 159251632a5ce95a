# The jars that let Spark 4 use s3a://. Hadoop's connector is in $OUT/connector, and the AWS SDK in $OUT/sdk.
TITLE="the S3A jars"
PINS="-Dhadoop.version=$HADOOP_AWS_VERSION -Dsdk.version=$AWS_SDK_VERSION -Daccelerator.version=$S3_ACCELERATOR_VERSION"
FILES="lib/conda.sh tools/s3a"
COMMANDS=micromamba
# shellcheck source=../lib/conda.sh
source "$DEV/lib/conda.sh"

build() {
  cp "$DEV/tools/s3a/pom.xml" .
  # The groups that are left out, such as Netty, come with Spark.
  # shellcheck disable=SC2086 # PINS is a list
  maven_dependency copy-dependencies $PINS "-DoutputDirectory=$OUT/sdk" \
    -DincludeGroupIds=org.apache.hadoop,software.amazon,org.reactivestreams
  mkdir "$OUT/connector"
  mv "$OUT"/sdk/{hadoop-aws,analyticsaccelerator-s3}-*.jar "$OUT/connector"
}
