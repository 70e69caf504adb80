const BATCH = 256;

/** Groups items for a printer, which takes one write for each batch. */
export async function* batched<Item, Row>(
  items: AsyncIterable<Item>,
  shape: (item: Item) => Row,
): AsyncGenerator<Row[]> {
  let batch: Row[] = [];
  for await (const item of items) {
    if (batch.push(shape(item)) < BATCH) continue;
    yield batch;
    batch = [];
  }
  yield batch;
}
