/** The DynamoDB table, as the stack has to create it. All keys are strings. */
export const TABLE_LAYOUT = {
  partitionKey: 'pk',
  sortKey: 'sk',
  timeToLive: 'expires',
  /** Global indexes that project keys only. Each is named after its partition key, and its sort key is `pk`. */
  indexes: ['byStatus', 'byName'],
} as const;

/** A partition of an index takes 1,000 writes a second, and all runs that end well would share one. */
export const LIST_SHARDS = 4;
