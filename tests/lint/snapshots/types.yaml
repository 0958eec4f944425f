version: "1.0"
name: demo
tools:
  - name: search
    description: Searches the notes
    implementation: src/lib.rs
    function: search
    inputSchema:
      type: object
      additionalProperties: false
      required: [query]
      properties:
        query: { type: string, description: What to look for }
        limit: { type: integer, description: How many to return, minimum: 1, default: 10 }
        type: { type: string, description: Which notes to search, enum: [draft, in-review] }
        createdBy: { $ref: "#/$defs/person", description: Who wrote them }
      $defs:
        person:
          type: object
          additionalProperties: false
          properties:
            name: { type: string, description: The full name }
    outputSchema:
      type: object
      required: [titles]
      properties:
        titles: { type: array, items: { type: string } }
        score: { type: [number, "null"] }
resources:
  - name: note
    description: One note
    uriTemplate: "notes://{id}{?format}"
    implementation: src/lib.rs
    function: note
prompts:
  - name: review
    description: Reviews a note
    implementation: src/lib.rs
    function: review
    arguments:
      - { name: title, description: The title of the note, required: true }
