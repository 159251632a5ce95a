import type { HistoryConfig } from "../../api/history-server/role";
import { formatProperties } from "../../api/java-properties";

const LEVELS = ["TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL"];
const PATTERN = "%d{ISO8601} %p %c{1}: %m%n%ex";

type Properties = Record<string, string>;

const levelOf = (setting?: { level?: string }): string => setting?.level ?? "INFO";

function appender(name: string, level: string, settings: Properties): Properties {
  const all = { name, "layout.type": "PatternLayout", "layout.pattern": PATTERN, ...settings };
  return {
    ...Object.fromEntries(Object.entries(all).map(([key, value]) => [`appender.${name}.${key}`, value])),
    [`rootLogger.appenderRef.${name}.ref`]: name,
    [`rootLogger.appenderRef.${name}.level`]: level,
  };
}

function rollingFile(directory: string): Properties {
  return {
    type: "RollingFile",
    fileName: `${directory}/history-server.log`,
    filePattern: `${directory}/history-server.%i.log`,
    "policies.type": "Policies",
    "policies.size.type": "SizeBasedTriggeringPolicy",
    "policies.size.size": "10MB",
    "strategy.type": "DefaultRolloverStrategy",
    "strategy.max": "2",
  };
}

/** Builds the server's log4j2.properties. The root logger defaults to the level of its most verbose appender. */
export function buildLog4j({ logging }: HistoryConfig, directory: string): string {
  const { loggers = {}, console, file } = logging?.sparkHistory ?? {};
  const consoleLevel = levelOf(console);
  const fileLevel = file && levelOf(file);
  const properties: Properties = {
    "rootLogger.level": LEVELS.find((level) => level === consoleLevel || level === fileLevel)!,
    ...appender("console", consoleLevel, { type: "Console", target: "SYSTEM_ERR" }),
    ...(fileLevel && appender("file", fileLevel, rollingFile(directory))),
  };
  for (const [index, [name, logger]] of Object.entries(loggers).entries()) {
    const level = levelOf(logger);
    const entry = { [`logger.l${index}.name`]: name, [`logger.l${index}.level`]: level };
    Object.assign(properties, name.toLowerCase() === "root" ? { "rootLogger.level": level } : entry);
  }
  return formatProperties(Object.entries(properties));
}
