openapi: 3.1.0
info:
  title: skillflow chat
  version: "1"
  description: >-
    A conversation leads from a sentence to a plan, its runs and a saved file. Each change names the `revision` that it was
    made on, and is refused as `stale` if another came first, so a request that is sent twice takes effect once. A sentence
    and a run are answered as soon as they are stored; follow the conversation's events, or ask for it again, until its
    `state` is neither `planning` nor `running`. The optional header `Skillflow-User` (percent-encoded, up to 64 characters)
    says whose change it is. A caller of this API has a person's rights; an agent should use `skillflow mcp`.
servers: [{url: "http://127.0.0.1:7979/api"}]
security: [{}, {token: []}]
paths:
  /conversations:
    get:
      operationId: listConversations
      summary: List the conversations, the latest first
      parameters: [{$ref: "#/components/parameters/offset"}, {$ref: "#/components/parameters/words"}]
      responses:
        "200":
          description: Up to 100.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/ConversationEntry"}}}}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      operationId: startConversation
      summary: Begin a conversation from a sentence, a saved plan, a plan's text or a written case
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              description: One of `sentence`, `file`, `plan_text` and `case`.
              properties:
                id: {type: string, description: "8 to 64 letters, digits and `-`. The same request again gets the same conversation; another is refused as `exists`."}
                sentence: {type: string, maxLength: 2000}
                file: {type: string, description: A path under `plans/`.}
                repair: {type: boolean, default: false, description: "Opens an invalid `file` too. The conversation then has a `plan_text` and no `plan`."}
                plan_text: {type: string}
                case: {type: string, description: "The id of a written case in the review queue. It has one conversation while its text stays the same, so `id` is not used."}
      responses:
        "200": {$ref: "#/components/responses/Conversation"}
        default: {$ref: "#/components/responses/Refusal"}
  /conversations/{id}:
    get:
      operationId: getConversation
      summary: Get a conversation
      parameters: [{$ref: "#/components/parameters/id"}]
      responses:
        "200": {$ref: "#/components/responses/Conversation"}
        default: {$ref: "#/components/responses/Refusal"}
    delete:
      operationId: deleteConversation
      summary: Delete a conversation and its runs
      parameters: [{$ref: "#/components/parameters/id"}, {name: revision, in: query, required: true, schema: {$ref: "#/components/schemas/Revision"}}]
      responses:
        "204": {description: It is deleted.}
        default: {$ref: "#/components/responses/Refusal"}
  /conversations/{id}/events:
    get:
      operationId: followConversation
      summary: Follow a conversation
      description: The whole conversation whenever it has changed, with its revision as the id. An event named `end` says that it was deleted.
      parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/lastEventId"}]
      responses:
        "200":
          description: Server-sent events.
          content: {text/event-stream: {schema: {type: string}}}
        default: {$ref: "#/components/responses/Refusal"}
  /conversations/{id}/messages:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: sendMessage
      summary: Change the plan by a sentence
      description: While a question other than `review` is open, the text takes the place of the sentence or follow-up that it is about.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [revision, text]
              properties:
                revision: {$ref: "#/components/schemas/Revision"}
                text: {type: string, maxLength: 2000}
      responses:
        "200": {$ref: "#/components/responses/Conversation"}
        default: {$ref: "#/components/responses/Refusal"}
  /conversations/{id}/answers:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: answerQuestion
      summary: Answer an open question
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [revision, answer]
              properties:
                revision: {$ref: "#/components/schemas/Revision"}
                question: {type: string, description: "Its id. Without it, the answer goes to the question whose choice it names, or else to the first."}
                answer: {type: string}
      responses:
        "200": {$ref: "#/components/responses/Conversation"}
        default: {$ref: "#/components/responses/Refusal"}
  /conversations/{id}/edits:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: editValue
      summary: Set one value of the plan
      description: An edit stands over later answers.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [revision, pointer, value]
              properties:
                revision: {$ref: "#/components/schemas/Revision"}
                pointer: {type: string, description: That of one of the `fields`.}
                value: {}
      responses:
        "200": {$ref: "#/components/responses/Conversation"}
        default: {$ref: "#/components/responses/Refusal"}
  /conversations/{id}/plan:
    parameters: [{$ref: "#/components/parameters/id"}]
    put:
      operationId: replacePlan
      summary: Replace the plan with a valid one
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [revision, plan_text]
              properties:
                revision: {$ref: "#/components/schemas/Revision"}
                plan_text: {type: string}
                drop_questions: {type: boolean, default: false, description: Needed while questions are open.}
      responses:
        "200": {$ref: "#/components/responses/Conversation"}
        default: {$ref: "#/components/responses/Refusal"}
  /conversations/{id}/approve:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: approvePlan
      summary: Approve a plan that awaits review
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [revision]
              properties:
                revision: {$ref: "#/components/schemas/Revision"}
      responses:
        "200": {$ref: "#/components/responses/Conversation"}
        default: {$ref: "#/components/responses/Refusal"}
  /conversations/{id}/back:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: goBack
      summary: Undo the later entries
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [revision, keep]
              properties:
                revision: {$ref: "#/components/schemas/Revision"}
                keep: {type: integer, minimum: 1, description: How many entries stay.}
      responses:
        "200": {$ref: "#/components/responses/Conversation"}
        default: {$ref: "#/components/responses/Refusal"}
  /conversations/{id}/run:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: startRun
      summary: Run the plan
      description: The conversation's `run` then names the run.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [revision]
              properties:
                revision: {$ref: "#/components/schemas/Revision"}
                env: {type: string, description: By default the one that the chat was started with.}
      responses:
        "200": {$ref: "#/components/responses/Conversation"}
        default: {$ref: "#/components/responses/Refusal"}
  /conversations/{id}/save:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: savePlan
      summary: Write the plan under plans/
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [revision]
              properties:
                revision: {$ref: "#/components/schemas/Revision"}
                name: {type: string, description: "Such as `checkout/by-card`. The plan of a written case needs none, and keeps the file that its case has."}
                overwrite: {type: boolean, default: false}
      responses:
        "200": {$ref: "#/components/responses/Conversation"}
        default: {$ref: "#/components/responses/Refusal"}
  /conversations/{id}/heal:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: healRun
      summary: Sort the last run's failures by cause, and propose fixes for drift
      description: It writes nothing. Where that run's environment is disposable, it runs the plan again before it answers.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [revision]
              properties:
                revision: {$ref: "#/components/schemas/Revision"}
                changelog: {type: string, description: The service's own account of what changed.}
                answers: {type: object, description: A choice by its cause's id., additionalProperties: {type: string}}
      responses:
        "200":
          description: What it found.
          content: {application/json: {schema: {$ref: "#/components/schemas/Healing"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /proposals/{id}/apply:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: applyProposal
      summary: Write a proposal's files as they were shown
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                commit: {type: boolean, default: false, description: Also commit them on a new git branch.}
      responses:
        "200":
          description: They are written.
          content: {application/json: {schema: {type: object, required: [branch], properties: {branch: {type: [string, "null"]}}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /conversations/{id}/cancel:
    post:
      operationId: cancelWork
      summary: Stop the reading or the run
      description: A run cleans up before the conversation comes to rest. At rest, this does nothing.
      parameters: [{$ref: "#/components/parameters/id"}]
      responses:
        "200": {$ref: "#/components/responses/Conversation"}
        default: {$ref: "#/components/responses/Refusal"}
  /check:
    post:
      operationId: checkPlan
      summary: Validate a plan's text
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [plan_text]
              properties:
                plan_text: {type: string}
                conversation: {type: string, description: The one whose file and typed secrets the text refers to.}
      responses:
        "200":
          description: It is valid.
          content: {application/json: {schema: {type: object, required: [cases], properties: {cases: {type: integer}}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /suite-runs:
    post:
      operationId: startSuiteRun
      summary: Run all saved plans, those with a tag, or a selection
      description: It answers as soon as the run is stored. If one of the plans is invalid, nothing runs.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                id: {type: string, description: "8 to 64 letters, digits and `-`. A request with the id of an earlier run gets that run."}
                tag: {type: string}
                files: {type: array, items: {type: string}, description: Paths under `plans/`.}
                env: {type: string, description: By default the one that the chat was started with.}
      responses:
        "200":
          description: The run, under way.
          content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /runs:
    get:
      operationId: listRuns
      summary: List the runs of the chat and of the command line, the latest first
      parameters:
        - $ref: "#/components/parameters/offset"
        - $ref: "#/components/parameters/words"
        - {name: outcome, in: query, schema: {type: string, enum: [passed, not_passed, running]}}
      responses:
        "200":
          description: Up to 100.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Run"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /runs/{id}:
    get:
      operationId: getRun
      summary: Get a run
      parameters: [{$ref: "#/components/parameters/id"}]
      responses:
        "200":
          description: With its graph.
          content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /runs/{id}/events:
    get:
      operationId: followRun
      summary: Follow a run, from its first event
      description: The events of `skillflow run --json`, numbered from 1, with `curls` in `step_finished`. The last is named `end`.
      parameters:
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/lastEventId"
        - {name: plan, in: query, description: "The `plan` of one of the run's results, to get only that plan's events.", schema: {type: integer}}
      responses:
        "200":
          description: Server-sent events.
          content: {text/event-stream: {schema: {type: string}}}
        default: {$ref: "#/components/responses/Refusal"}
  /runs/{id}/results:
    get:
      operationId: listResults
      summary: Say how each plan of a run did
      parameters: [{$ref: "#/components/parameters/id"}]
      responses:
        "200":
          description: In the order of the run.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Result"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /runs/{id}/report:
    get:
      operationId: getReport
      summary: Download the HTML report of a run that has ended
      parameters: [{$ref: "#/components/parameters/id"}]
      responses:
        "200":
          description: The page that `skillflow run --html` writes.
          content: {text/html: {schema: {type: string}}}
        default: {$ref: "#/components/responses/Refusal"}
  /runs/{id}/cancel:
    post:
      operationId: cancelRun
      summary: Stop a run
      description: No further case starts, and those under way clean up. For a run that has ended, this does nothing.
      parameters: [{$ref: "#/components/parameters/id"}]
      responses:
        "200":
          description: The run, which may still be cleaning up.
          content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /project:
    get:
      operationId: getProject
      summary: Describe the project
      responses:
        "200":
          description: The project.
          content: {application/json: {schema: {$ref: "#/components/schemas/Project"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /skills:
    get:
      operationId: searchSkills
      summary: List or search the skills
      parameters: [{name: query, in: query, schema: {type: string, maxLength: 200}}]
      responses:
        "200":
          description: The best match first.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Skill"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /skills/{name}:
    get:
      operationId: getSkill
      summary: Describe a skill
      parameters: [{name: name, in: path, required: true, schema: {type: string}}]
      responses:
        "200":
          description: With its details.
          content: {application/json: {schema: {$ref: "#/components/schemas/Skill"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /skills/{name}/call:
    post:
      operationId: callSkill
      summary: Call a skill once, as `skillflow call` does
      parameters: [{name: name, in: path, required: true, schema: {type: string}}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                inputs: {type: object, additionalProperties: {type: string}, description: Each text is read as on the command line.}
                as: {type: string, description: An identity of the skill's service.}
                env: {type: string, description: By default the one that the chat was started with.}
      responses:
        "200":
          description: The events `case_finished` and `step_finished` of the call.
          content: {application/json: {schema: {type: object, required: [report, step], properties: {report: {type: object}, step: {type: [object, "null"]}}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /plans:
    get:
      operationId: listPlans
      summary: List the saved plans, with their last results
      parameters: [{$ref: "#/components/parameters/env"}]
      responses:
        "200":
          description: By file.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/SavedPlan"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /reviews:
    get:
      operationId: listReviews
      summary: List the written cases and the plans that wait for a person
      responses:
        "200":
          description: The least sure first.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Review"}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /reviews/approve:
    post:
      operationId: approveFile
      summary: Approve a saved plan in its file
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [file, version]
              properties:
                file: {type: string}
                version: {type: string, description: "That of the queue's row. If the file has changed since, it is refused as `stale`."}
      responses:
        "204": {description: It is approved.}
        default: {$ref: "#/components/responses/Refusal"}
  /reviews/decide:
    post:
      operationId: decideCase
      summary: Keep the edited plan of a written case, or plan the case again
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [case_file, case, decision]
              properties:
                case_file: {type: string}
                case: {type: string}
                decision: {type: string, enum: [keep, plan_again]}
      responses:
        "200":
          description: The case as `skillflow cases --json` shows it.
          content: {application/json: {schema: {type: object, required: [id, state], properties: {id: {type: string}, state: {type: string}}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /sheets:
    get:
      operationId: listSheets
      summary: List the files of written cases
      responses:
        "200":
          description: The latest import first.
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Sheet"}}}}
        default: {$ref: "#/components/responses/Refusal"}
    put:
      operationId: uploadSheet
      summary: Upload a file of written cases, and start to import it
      parameters:
        - $ref: "#/components/parameters/sheet"
        - {name: encoding, in: query, description: "Of a text file that is not UTF-8, such as `gbk`.", schema: {type: string}}
        - {name: columns, in: query, description: One `FIELD=HEADING` on each line., schema: {type: string}}
        - {name: replace, in: query, description: Needed where the project has a file of this name., schema: {type: boolean}}
      requestBody:
        required: true
        content: {application/octet-stream: {schema: {type: string, format: binary}}}
      responses:
        "200":
          description: The import has started.
          content: {application/json: {schema: {type: object, required: [name], properties: {name: {type: string}}}}}
        default: {$ref: "#/components/responses/Refusal"}
    delete:
      operationId: removeSheet
      summary: Forget a file and its waiting cases
      description: An upload is deleted. A file of the project stays, and so do all plans.
      parameters: [{$ref: "#/components/parameters/sheet"}]
      responses:
        "204": {description: It is forgotten.}
        default: {$ref: "#/components/responses/Refusal"}
  /sheets/import:
    post:
      operationId: importSheet
      summary: Start to import a known file again
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string}
      responses:
        "200":
          description: The import has started.
          content: {application/json: {schema: {type: object, required: [name], properties: {name: {type: string}}}}}
        default: {$ref: "#/components/responses/Refusal"}
  /sheets/results:
    get:
      operationId: getSheetResults
      summary: Download a copy of a file with each case's last result
      parameters: [{$ref: "#/components/parameters/sheet"}, {$ref: "#/components/parameters/env"}]
      responses:
        "200":
          description: The copy that `skillflow cases --results` writes.
          content: {application/octet-stream: {schema: {type: string, format: binary}}}
        default: {$ref: "#/components/responses/Refusal"}
  /sheets/orphans:
    delete:
      operationId: removeOrphan
      summary: Move a plan whose case is gone to .skillflow/replaced/
      parameters: [{name: name, in: query, required: true, description: One of a sheet's `orphans`., schema: {type: string}}]
      responses:
        "204": {description: It is moved.}
        default: {$ref: "#/components/responses/Refusal"}
  /figures:
    get:
      operationId: getFigures
      summary: Get the figures on planning and on running
      responses:
        "200":
          description: Over all that is kept.
          content: {application/json: {schema: {$ref: "#/components/schemas/Figures"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /session:
    get:
      operationId: describeSession
      summary: Say whether the chat needs a token
      security: []
      responses:
        "200":
          description: The answer.
          content: {application/json: {schema: {type: object, required: [needs_token], properties: {needs_token: {type: boolean}}}}}
        default: {$ref: "#/components/responses/Refusal"}
    delete:
      operationId: signOut
      summary: Take the cookie away
      security: []
      responses:
        "204": {description: The cookie is removed.}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      operationId: signIn
      summary: Trade the access token for a cookie, as the page does
      security: []
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [token], properties: {token: {type: string}}}}}
      responses:
        "204": {description: The cookie is set.}
        default: {$ref: "#/components/responses/Refusal"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: Needed where SKILLFLOW_CHAT_TOKEN is set.}
  parameters:
    id: {name: id, in: path, required: true, schema: {type: string}}
    offset: {name: offset, in: query, schema: {type: integer, minimum: 0, default: 0}}
    words: {name: query, in: query, description: "Words that must all be found, in any order.", schema: {type: string, maxLength: 200}}
    env: {name: env, in: query, description: By default the environment that the chat was started with., schema: {type: string}}
    sheet: {name: name, in: query, required: true, description: The name of a file of cases., schema: {type: string}}
    lastEventId: {name: Last-Event-ID, in: header, description: Resumes after this event., schema: {type: integer}}
  responses:
    Conversation:
      description: The conversation as it now is.
      content: {application/json: {schema: {$ref: "#/components/schemas/Conversation"}}}
    Refusal:
      description: >-
        Nothing has changed. 400 `bad_request`; 401 `unauthorized`; 403 `forbidden`; 404 `not_found`; 409 `stale`,
        `wrong_state` or `exists`; 413 `too_large`; 422 `invalid_plan`; 429 `busy`; 500 `internal`.
      content:
        application/json:
          schema:
            type: object
            required: [code, message]
            properties:
              code: {type: string}
              message: {type: string}
              diagnostics:
                type: array
                items: {type: object, required: [code, message, help, pointer, file, line, column]}
  schemas:
    Revision: {type: integer, minimum: 1}
    State: {type: string, enum: [planning, asking, ready, running, failed]}
    ConversationEntry:
      type: object
      required: [id, title, state, updated_at]
      properties:
        id: {type: string}
        title: {type: string}
        state: {$ref: "#/components/schemas/State"}
        updated_at: {type: string, format: date-time}
    Conversation:
      type: object
      required: [id, revision, state, title, entries, plan, plan_text, read_back, in_words, case, remarks, stage, questions, fields, graph, cases, added, planned_by, usage, forgotten_secrets, run, file, saved, file_changed]
      properties:
        id: {type: string}
        revision: {$ref: "#/components/schemas/Revision"}
        state: {$ref: "#/components/schemas/State"}
        title: {type: string}
        entries: {type: array, items: {$ref: "#/components/schemas/Entry"}}
        plan: {type: [object, "null"], description: "The plan or its draft. A typed secret has a stand-in, such as HIDDEN123456789X."}
        plan_text: {type: [string, "null"], description: The same as it would be saved.}
        read_back: {$ref: "#/components/schemas/Lines", description: "The plan in words, in the language of its sentence."}
        in_words: {$ref: "#/components/schemas/InWords"}
        case:
          type: [object, "null"]
          description: The written case that it plans, with the file that the case is in and the name under `plans/` that its plan gets.
          properties: {id: {type: string}, sheet: {type: string}, file: {type: string}}
        remarks: {type: array, items: {type: string}, description: "What the planner says beside the plan, such as how a trial run went."}
        stage: {type: [string, "null"], enum: [choosing, writing, mending, comparing, trying, null], description: What a model's planning is waiting for.}
        questions: {type: array, items: {$ref: "#/components/schemas/Question"}}
        fields: {type: array, items: {$ref: "#/components/schemas/Field"}}
        graph: {$ref: "#/components/schemas/Graph"}
        cases: {type: integer, description: 0 while the draft is invalid.}
        added: {type: array, items: {type: integer}, description: The positions of the steps that no sentence asks for.}
        planned_by: {type: [object, "null"], description: As in `skillflow plan --json`.}
        usage: {type: [object, "null"], description: As in `skillflow plan --json`.}
        forgotten_secrets: {type: array, items: {type: string}, description: Stand-ins that must be typed again after a restart.}
        run: {type: [string, "null"], description: The latest run of the plan as it now is.}
        file: {type: [string, "null"], description: Where under `plans/` it was opened or last saved.}
        saved: {type: boolean, description: Whether that file has the plan as it now is.}
        file_changed: {type: boolean, description: Whether something else has changed or removed the file since.}
    Lines:
      type: array
      items:
        type: object
        required: [kind, pointer, text]
        properties:
          kind: {type: string, enum: [setting, step, check, clean_up]}
          pointer: {type: string, description: A JSON Pointer to the part of the plan that the line describes.}
          number: {type: string, description: "Of a step, such as 3, or 2.1 inside a group."}
          text: {type: string}
    InWords:
      type: object
      description: The plan in words, in English and in Chinese.
      required: [en, zh]
      properties: {en: {$ref: "#/components/schemas/Lines"}, zh: {$ref: "#/components/schemas/Lines"}}
    Entry:
      type: object
      required: [kind, by, at, error, replaced]
      properties:
        kind: {type: string, enum: [sentence, follow_up, answer, edit, json, opened, approved]}
        by: {type: string}
        at: {type: string, format: date-time}
        error: {type: [string, "null"], description: Why a sentence could not be read.}
        replaced: {type: boolean, description: Whether a later message took its place while it had open questions.}
        text: {type: string, description: "Of a sentence, a follow-up or an answer."}
        question: {$ref: "#/components/schemas/Question"}
        label: {type: string, description: Of an edit.}
        value: {description: Of an edit.}
        unanswered: {type: array, items: {$ref: "#/components/schemas/Question"}}
        file: {type: string}
    Question:
      type: object
      required: [id, kind, text, choices, secret]
      properties:
        id: {type: string}
        kind: {type: string}
        text: {type: string}
        quote: {type: string}
        pieces:
          description: The quote in pieces, where the built-in reader has no place for some of its words.
          type: array
          items: {type: object, required: [text, unplaced], properties: {text: {type: string}, unplaced: {type: boolean}}}
        choices: {type: array, items: {type: string}}
        descriptions: {type: object, additionalProperties: {type: string}, description: Of the choices that are skills or enum values.}
        recommended: {type: string}
        secret: {type: boolean}
    Field:
      type: object
      required: [label, pointer, value, source, first, changed]
      properties:
        label: {type: string}
        pointer: {type: [string, "null"], description: A JSON Pointer into the plan; null once the plan has lost the value.}
        value: {}
        source: {type: [object, "null"], description: "`source`, `quote` and `reason`."}
        first: {type: [object, "null"], description: The `value` and `source` of the first guess.}
        changed: {type: [object, "null"], description: "Who changed it last (`by`), in which `entry`, and whether it was `edited` there, not planned."}
    Graph:
      type: array
      description: The steps of the first case.
      items:
        type: object
        required: [index, step, waits_for, cleanup, pointer]
        properties:
          index: {type: integer}
          step: {type: string}
          waits_for: {type: array, items: {type: integer}}
          cleanup: {type: boolean}
          pointer: {type: string}
    Run:
      type: object
      required: [id, conversation, title, name, names, plans, env, by, started_at, cases, ended, outcome, passed, duration_ms, flaky, trend]
      properties:
        id: {type: string}
        conversation: {type: [string, "null"], description: Null for a run of saved plans.}
        title: {type: string, description: "The plan's file or sentence, or what was selected."}
        name: {type: string, description: "The name of its one plan, or else the title."}
        names: {type: array, items: {type: string}, description: "The names of up to three of its plans, the failed ones first."}
        plans: {type: integer}
        ended: {type: integer, description: How many of its cases have ended.}
        trend: {$ref: "#/components/schemas/Trend"}
        env: {type: [string, "null"]}
        by: {type: string, description: "A person's name, an agent's, or `command line`."}
        started_at: {type: string, format: date-time}
        cases: {type: integer}
        outcome: {type: string, enum: [running, passed, failed, unreachable, unknown, misconfigured, needs_review, interrupted]}
        passed: {type: [integer, "null"]}
        duration_ms: {type: [number, "null"], description: "Null while it runs, and where its process died."}
        flaky: {type: boolean}
        graph: {$ref: "#/components/schemas/Graph"}
        strength:
          type: [object, "null"]
          description: Of a conversation's run that passed, the `score` and what was `missed`, as in `skillflow strength --json`.
    Trend:
      type: array
      description: The outcomes of one plan's last 10 runs in this environment, the oldest first. It is empty for a run of several plans.
      items: {type: string}
    Result:
      type: object
      required: [run, plan, name, file, started_at, cases, ended, passed, outcome, cause, duration_ms, flaky, trend]
      properties:
        run: {type: string}
        plan: {type: integer, description: The number of the plan's first case in the run.}
        name: {type: string}
        file: {type: [string, "null"], description: Its name under `plans/`.}
        started_at: {type: string, format: date-time, description: Of the run.}
        cases: {type: integer}
        ended: {type: integer}
        passed: {type: integer}
        outcome: {type: string, enum: [waiting, running, passed, failed, unreachable, unknown, misconfigured, needs_review, interrupted, skipped, not_run]}
        cause: {type: [string, "null"]}
        duration_ms: {type: number}
        flaky: {type: boolean}
        trend: {$ref: "#/components/schemas/Trend"}
        outdated: {type: boolean, description: "Of a saved plan's last result: the file, or one that it names, has changed since."}
        partial: {type: boolean, description: "Of a saved plan's last result: the run took only some of the plan's cases."}
    Healing:
      type: object
      required: [causes, files, unneeded, live, proposal]
      properties:
        causes:
          type: array
          items:
            type: object
            required: [id, kind, state, summary, cases, evidence, fix, choices, source, rounds]
            properties:
              id: {type: string}
              kind: {type: string, enum: [environment, drift, bug, undecided]}
              state: {type: string, enum: [verified, verified_offline, verified_in_part, held_back, question, handed_over]}
              summary: {type: string}
              cases: {type: array, items: {type: string}}
              evidence: {type: array, items: {type: string}}
              fix: {type: [object, "null"], properties: {description: {type: string}, confidence: {type: number}, by: {type: string}}}
              choices: {type: array, items: {type: string}}
              source: {type: [string, "null"], description: Where the skill is written.}
              rounds: {type: array, items: {type: object, properties: {tried: {type: string}, result: {type: string}}}}
        files: {type: array, items: {type: object, required: [file, diff], properties: {file: {type: string}, diff: {type: string}}}}
        unneeded: {type: array, items: {type: string}, description: Adapters that the plan passes without.}
        live: {type: boolean}
        proposal: {type: [string, "null"], description: The id to apply. It is null where no file changes.}
    Project:
      type: object
      required: [name, env, envs, model, examples, keep_days, config_error]
      properties:
        name: {type: [string, "null"]}
        env: {type: [string, "null"]}
        envs: {type: array, items: {type: string}}
        model: {type: [string, "null"]}
        examples: {type: array, items: {type: string}}
        keep_days: {type: integer}
        config_error: {type: [string, "null"], description: "Why the configuration cannot be used as it now is. Until it is mended, nothing is planned or run."}
    Skill:
      type: object
      required: [name, description, effect, service, group, phrases]
      properties:
        name: {type: string}
        description: {type: string}
        effect: {type: string, enum: [read, write]}
        service: {type: [string, "null"]}
        group: {type: [string, "null"]}
        details: {type: string, description: "Its inputs and outputs, for people to read."}
        phrases: {type: array, items: {type: string}}
        identities: {type: array, items: {type: string}}
        inputs:
          type: array
          items: {type: object, required: [name, description, types, required, secret, choices]}
    SavedPlan:
      type: object
      required: [file, name, intent, tags, case, steps, confidence, pending_review, valid, last]
      properties:
        file: {type: string}
        name: {type: [string, "null"]}
        intent: {type: [string, "null"]}
        tags: {type: array, items: {type: string}}
        steps: {type: [integer, "null"], description: Null where the file is no plan.}
        confidence: {type: [number, "null"]}
        pending_review: {type: boolean}
        valid: {type: boolean}
        case: {type: [string, "null"], description: The id of the written case that it came from.}
        case_changed: {type: boolean, description: Whether that case has changed since the plan was made.}
        last: {oneOf: [{$ref: "#/components/schemas/Result"}, {type: "null"}]}
    Review:
      type: object
      description: A written case, a saved plan or a conversation that waits for a person. A case has one row.
      required: [title, reason, confidence]
      properties:
        title: {type: string}
        reason:
          type: string
          description: The chat's manual explains each.
          enum: [questions, answered, unplanned, changed, edited, conflict, clash, unusable, lost, pending, outdated, unsaved]
        confidence: {type: [number, "null"]}
        case: {type: string}
        case_file: {type: string}
        place: {type: string}
        questions: {type: array, items: {type: object, required: [id, text]}}
        changes: {type: [object, "null"], description: "The lines of the case that were `removed` and `added` since its plan was made."}
        problem: {type: [string, "null"]}
        sentence: {type: [string, "null"], description: "Starts a conversation about the case, as `case` does."}
        file: {type: string}
        version: {type: [string, "null"]}
        in_words: {$ref: "#/components/schemas/InWords"}
        conversation: {type: string}
    Sheet:
      type: object
      required: [name, uploaded, cases, manual, waiting, files, problems, orphans, import]
      properties:
        name: {type: string}
        uploaded: {type: boolean}
        cases: {type: integer}
        manual: {type: integer}
        waiting: {type: integer}
        files: {type: array, items: {type: string}, description: The plans that agree with their cases and are approved.}
        problems: {type: array, items: {type: string}}
        orphans: {type: array, items: {type: string}, description: The plans whose cases are gone from the file.}
        import:
          type: [object, "null"]
          description: The import that is under way, or that stopped at an `error`.
          properties: {done: {type: integer}, error: {type: [string, "null"]}}
    Figures:
      type: object
      required: [planning, running]
      properties:
        planning:
          type: object
          required: [right_first_time, confirmed, corrected, unused, sources]
          properties:
            right_first_time: {type: integer}
            confirmed: {type: integer}
            corrected: {type: integer}
            unused: {type: integer}
            sources:
              type: array
              items:
                type: object
                required: [source, values, corrected]
                properties: {source: {type: string}, values: {type: integer}, corrected: {type: integer}}
        running:
          type: object
          required: [flaky_plans, mean_duration_ms, outcomes]
          properties:
            flaky_plans: {type: integer}
            mean_duration_ms: {type: [number, "null"]}
            outcomes: {type: object, additionalProperties: {type: integer}}
