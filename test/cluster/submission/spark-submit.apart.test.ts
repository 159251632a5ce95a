// Compares native submission with the real spark-submit. spark-submit.full.test.ts has the versions and cases left out here.
// SPARK_SUBMIT_RANDOM_CASES=N takes N random cases for the images' versions in place of the chosen ones, and
// SPARK_SUBMIT_SEED repeats a draw.
import { chosenCases, randomCases } from "../../oracle/cases";
import { useOracle } from "../../oracle/compare";

const count = Number(process.env.SPARK_SUBMIT_RANDOM_CASES ?? 0);
const seed = Number(process.env.SPARK_SUBMIT_SEED ?? Date.now() % 1_000_000);
const { compare } = useOracle();

describe.each(["3.5", "4.1"])("spark-submit %s", (minor) => {
  if (count === 0) {
    test.each(chosenCases(minor))("$name", ({ name, spec }) => compare(minor, name, spec));
  } else {
    const drawn = randomCases(count, seed);
    test.each([...Array(count).keys()])(`case %i of seed ${seed}`, async (index) => {
      await compare(minor, `random-${index}`, (await drawn)[index].spec);
    });
  }
});

test.each([
  ["3.1", "python"],
  ["4.3", "scala"],
])("spark-submit %s: %s", (minor, name) =>
  compare(minor, name, chosenCases(minor).find((it) => it.name === name)!.spec),
);
