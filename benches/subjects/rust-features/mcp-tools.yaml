version: "1.0"
name: rust-features

tools:
  - name: rows
    description: As many rows as were asked for
    implementation: ./src/lib.rs
    function: rows
    inputSchema: &count { type: object, properties: { count: { type: integer } }, required: [count], additionalProperties: false }
  - name: checked_rows
    description: Rows that are checked against a schema
    implementation: ./src/lib.rs
    function: rows
    inputSchema: *count
    outputSchema:
      type: object
      properties:
        rows:
          type: array
          items: { type: object, properties: { id: { type: integer }, title: { type: string } }, required: [id, title] }
  - name: reported_rows
    description: Rows, with a progress report for each
    implementation: ./src/lib.rs
    function: reported_rows
    inputSchema: *count

resources:
  - name: rows
    description: As many rows as the address says
    uriTemplate: rows://{count}
    implementation: ./src/lib.rs
    function: rows

prompts:
  - name: about_rows
    description: A question about some rows
    arguments: [{ name: count, required: true }]
    implementation: ./src/lib.rs
    function: about_rows
