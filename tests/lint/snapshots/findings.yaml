version: "1.0"
name: demo
tools:
  # An error and a warning, one of which `--fix` can mend.
  - name: Greet
    description: Greets a person
    implementation: tools.js
    function: greet
    inputSchema: { type: object, additionalProperties: false }
  - name: search
    description: Searches the notes
    implementation: tools.js
    function: greet
    inputSchema:
      type: object
      additionalProperties: false
      properties:
        # A warning with help, and a finding with none.
        tags: { type: array, description: The tags to look for }
        limit: { type: integer, description: How many to return, default: ten }
        # A line that must not be quoted.
        database: { type: string, description: Where to search, default: "postgres://app:a1a1a1a1a1a1a1a1@db" }
  # A finding with a related place.
  - name: search
    description: Searches the notes again
    implementation: tools.js
    function: greet
    inputSchema: { type: object, properties: {}, additionalProperties: false }
