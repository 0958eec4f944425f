version: "1.0"
name: greeter
tools:
  - name: greet
    description: Greets someone by name
    implementation: ./src/lib.rs
    function: greet
    inputSchema:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: { type: string, description: Who to greet }
        opening: { type: string, description: How to start, enum: [warm, cool], default: warm }
        closing: { type: string, description: How to end, enum: [warm, cool], default: warm }
