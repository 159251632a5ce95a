export { dependenciesKey, dependenciesRecipe } from "./entry";
export {
  CA_FILE,
  CACHE_DIR,
  INSTALLER,
  MAVEN_FILE,
  REQUIREMENTS_FILE,
  SCRIPTS_DIR,
  SCRIPTS_VOLUME,
  sourceVariables,
  variables,
} from "./installer";
export {
  formatOption,
  logicalLines,
  normalise,
  packageOf,
  parseOptions,
  pathInRequirement,
  type Option,
} from "./pip-syntax";
export { indexOf, parseRequirements, placeOf, type Requirement } from "./requirements";
export { SCRIPTS } from "./scripts";
