openapi: 3.1.0
servers: [{url: "https://api.example.com/v2"}]
paths:
  /boxes:
    get:
      responses:
        "200": {content: {application/json: {schema: {properties: {
          items: {type: array, items: {$ref: "#/components/schemas/Box"}}, next_token: {type: string}}}}}}
    post:
      operationId: createBox
      requestBody: &box {content: {application/json: {schema: {$ref: "#/components/schemas/Box"}}}}
      responses: {"201": *box}
  /boxes/{boxId}:
    get: {responses: {"200": *box}}
    patch: {requestBody: *box, responses: {"200": *box}}
    delete: {responses: {"204": {description: Gone}}}
components:
  schemas:
    Box:
      properties:
        id: {type: integer, readOnly: true}
        name: {type: string}
        note: {type: [string, "null"]}
        size: {type: string, enum: [small, large], default: small}
        status: {type: string, enum: [creating, failed, ready], readOnly: true}
