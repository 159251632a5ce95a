/** The webhook's routes, which the stack registers with the API server. */
export const WEBHOOK_PATHS = {
  defaultApplication: "/default/sparkapplication",
  validateApplication: "/validate/sparkapplication",
} as const;
