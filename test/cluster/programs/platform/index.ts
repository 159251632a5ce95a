import { SparkPlatform } from "../../../../components";

new SparkPlatform("spark", { cluster: { context: "sandbox" }, ...JSON.parse(process.env.DECLARED!) });
