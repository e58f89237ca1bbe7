import { CreateTableCommand } from '@aws-sdk/client-dynamodb';
import { TABLE_LAYOUT } from '#platform/aws/table-item.ts';

/** Creates a table as the stack does. */
export function createTable(client, TableName) {
  const { partitionKey, sortKey, indexes } = TABLE_LAYOUT;
  const keys = (hash, range) => [
    { AttributeName: hash, KeyType: 'HASH' },
    { AttributeName: range, KeyType: 'RANGE' },
  ];
  return client.send(
    new CreateTableCommand({
      TableName,
      BillingMode: 'PAY_PER_REQUEST',
      AttributeDefinitions: [partitionKey, sortKey, ...indexes].map((name) => ({
        AttributeName: name,
        AttributeType: 'S',
      })),
      KeySchema: keys(partitionKey, sortKey),
      GlobalSecondaryIndexes: indexes.map((name) => ({
        IndexName: name,
        KeySchema: keys(name, partitionKey),
        Projection: { ProjectionType: 'KEYS_ONLY' },
      })),
    }),
  );
}
