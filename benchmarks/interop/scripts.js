pm.test("t", () => pm.response.to.have.status(200));

pm.test("t", () => pm.response.to.have.status("Created"));

pm.test("t", () => pm.response.to.be.success);

pm.test("t", () => pm.response.to.be.clientError);

pm.test("t", () => pm.response.to.not.be.error);

pm.test("t", () => { pm.response.to.be.ok; pm.response.to.be.withBody; pm.response.to.be.json; });

pm.test("t", () => pm.expect(pm.response.code).to.be.oneOf([200, 201, 404]));

pm.test("t", () => pm.expect(pm.response.code).to.not.equal(500));

pm.test("t", () => pm.expect(pm.response.code).to.be.within(200, 299));

pm.test("t", () => pm.expect(pm.response.status).to.eql("OK"));

pm.test("t", () => pm.response.to.have.status(404));

tests["t"] = responseCode.code === 200 || responseCode.code === 201;

tests["t"] = responseCode.code == "200";

pm.test("t", () => pm.response.to.have.header("X-Count"));

pm.test("t", () => pm.response.to.not.have.header("x-count"));

pm.test("t", () => pm.response.to.have.header("X-Count", "2"));

pm.test("t", () => pm.expect(pm.response.headers.get("content-type")).to.include("json"));

pm.test("t", () => pm.expect(parseInt(pm.response.headers.get("X-Count"))).to.be.above(1));

tests["t"] = postman.getResponseHeader("X-Count") > 1;

tests["t"] = responseBody.has("Ada");

pm.test("t", () => pm.expect(pm.response.text()).to.not.include("Ada"));

pm.test("t", () => pm.expect(pm.response.responseTime).to.be.below(20000));

pm.response.json();

const b = pm.response.json(); const city = b.user.address.city;

pm.test("t", () => pm.expect(pm.response.json().id).to.equal(7));

pm.test("t", () => pm.expect(pm.response.json().id).to.not.equal(8));

tests["t"] = JSON.parse(responseBody).id == 7;

tests["t"] = JSON.parse(responseBody).id != "7";

tests["t"] = JSON.parse(responseBody).id > 6;

tests["t"] = !(JSON.parse(responseBody).id < 7);

pm.test("t", () => pm.expect(pm.response.json().id).to.be.above(6));

pm.test("t", () => pm.expect(pm.response.json().id).to.not.be.below(7));

pm.test("t", () => pm.expect(pm.response.json().id).to.exist);

pm.test("t", () => pm.expect(pm.response.json().note).to.not.exist);

pm.test("t", () => pm.expect(pm.response.json().note).to.be.null);

pm.test("t", () => pm.expect(pm.response.json().note).to.not.be.null);

pm.test("t", () => pm.expect(pm.response.json().secret).to.be.undefined);

pm.test("t", () => pm.expect(pm.response.json().id).to.not.be.undefined);

tests["t"] = JSON.parse(responseBody).note == null;

tests["t"] = JSON.parse(responseBody).note != undefined;

pm.test("t", () => pm.expect(pm.response.json()).to.have.property("note"));

pm.test("t", () => pm.expect(pm.response.json()).to.not.have.property("secret"));

pm.test("t", () => pm.expect(pm.response.json()).to.have.property("name", "Ada"));

pm.test("t", () => pm.expect(pm.response.json()).to.have.property("id").that.is.a("number").and.above(0));

pm.test("t", () => pm.expect(pm.response.json()).to.have.nested.property("user.address.city", "Oslo"));

pm.test("t", () => pm.expect(pm.response.json().user).to.have.all.keys("address", "role"));

pm.test("t", () => pm.expect(pm.response.json()).to.include.keys("id", "name"));

pm.test("t", () => pm.expect(pm.response.json()).to.have.any.keys(["secret", "name"]));

pm.test("t", () => pm.expect(pm.response.json()).to.include({id: 7, active: true}));

pm.test("t", () => pm.expect(pm.response.json().items).to.deep.include({id: 1, price: 2.5, ok: true}));

pm.test("t", () => pm.expect(pm.response.json().user.address).to.eql({city: "Oslo"}));

pm.test("t", () => pm.expect(pm.response.json().tags).to.eql(["a", "b"]));

pm.test("t", () => pm.expect(pm.response.json().tags).to.have.members(["b", "a"]));

pm.test("t", () => pm.expect(pm.response.json().tags).to.include("a"));

pm.test("t", () => pm.expect(pm.response.json().tags).to.not.include("z"));

pm.test("t", () => pm.expect(pm.response.json().tags).to.be.an("array").that.is.not.empty);

pm.test("t", () => pm.expect(pm.response.json().name).to.not.be.empty);

pm.test("t", () => pm.expect(pm.response.json().tags).to.have.lengthOf(2));

pm.test("t", () => pm.expect(pm.response.json().tags).to.have.length.above(1));

pm.test("t", () => pm.expect(pm.response.json().tags.length).to.be.at.least(1));

pm.test("t", () => pm.expect(pm.response.json().active).to.be.true);

pm.test("t", () => pm.expect(pm.response.json().active).to.not.be.false);

pm.test("t", () => pm.expect(pm.response.json().name).to.be.ok);

pm.test("t", () => pm.expect(pm.response.json().user).to.be.an("object"));

pm.test("t", () => pm.expect(pm.response.json().name).to.match(/^a\w+$/i));

pm.test("t", () => pm.expect(pm.response.json().id).to.match(/^\d+$/));

pm.test("t", () => pm.expect(pm.response.json().name).to.be.oneOf(["Ada", "Bob"]));

pm.test("t", () => pm.expect(pm.response.json().name.toLowerCase()).to.contain("ad"));

tests["t"] = JSON.parse(responseBody).name.startsWith("A") && JSON.parse(responseBody).name.substring(1, 9) === "da";

tests["t"] = typeof JSON.parse(responseBody).id === "number";

tests["t"] = typeof JSON.parse(responseBody).note === "object";

pm.test("t", () => pm.expect(typeof pm.response.json().name).to.equal("string"));

const b = pm.response.json(); pm.test("t", () => pm.expect(b.items[0].price).to.be.closeTo(2.4, 0.2));

const b = pm.response.json(); pm.test("t", () => pm.expect(b.total).to.equal(b.items[0].price + b.items[1].price));

const {id, user: {role}} = pm.response.json(); const e = pm.expect; pm.test("t", () => e(`${role}/${id}`).to.eql("admin/7"));

const b = pm.response.json(); pm.test("t", () => pm.expect(b.user?.address?.city ?? "Oslo").to.eql("Oslo"));

const b = pm.response.json(); const user = b.user || {}; tests["t"] = user.hasOwnProperty("role");

const b = pm.response.json(); tests["t"] = "secret" in b === false;

const b = pm.response.json(); if (b.active) { tests["t"] = b.id === 7; } else { tests["u"] = b.name === "Bob"; }

if (pm.response.code === 200) { tests["t"] = pm.response.json().id === 7; } else if (pm.response.code !== 404) { tests["u"] = false; }

const b = pm.response.json(); if (b.error) throw new Error("no");

const b = pm.response.json(); if (!b.active) return; pm.test("t", () => pm.expect(b.name).to.eql("Ada"));

const b = pm.response.json(); let want = "Bob"; if (b.id === 7) want = "Ada"; tests["t"] = b.name === want;

const b = pm.response.json(); switch (b.name) { case "Ada": case "Eve": tests["t"] = b.id === 7; break; default: tests["u"] = !b.active; }

const b = pm.response.json(); tests["t"] = b.id === 99; tests["t"] = b.active === true;

let b; try { b = JSON.parse(responseBody); } catch (e) { b = {id: 7}; } tests["t"] = b.id === 7;

try { pm.expect(pm.response.json().id).to.eql(7); } catch (e) { tests["t"] = pm.response.code === 404; }

function has(o, k) { pm.expect(o).to.have.property(k); } pm.test("t", () => ["id", "name"].forEach(k => has(pm.response.json(), k)));

const b = pm.response.json(); pm.test("t", () => b.items.forEach(i => pm.expect(i.price).to.be.above(0)));

const b = pm.response.json(); for (var i = 0; i < b.items.length; i++) { var item = b.items[i]; tests["item " + i] = item.ok === true; }

const b = pm.response.json(); for (const item of b.items) { tests["one name"] = item.price > 3; }

const b = pm.response.json(); for (const item of b.items) { if (!item.ok) continue; pm.test("t", () => pm.expect(item.price).to.be.a("number")); }

const b = pm.response.json(); let found = false; for (const i of b.items) { if (i.id === 2) { found = true; break; } } tests["t"] = found;

const b = pm.response.json(); let sum = 0; b.items.forEach(i => { sum += i.price; }); tests["t"] = sum === b.total;

const b = pm.response.json(); const ids = []; b.items.forEach(i => { if (i.ok) ids.push(i.id); }); pm.test("t", () => pm.expect(ids).to.eql([1, 2]));

const b = pm.response.json(); tests["t"] = b.items.reduce((s, i) => s + i.price, 0) === 6.5;

const b = pm.response.json(); tests["t"] = b.items.every(i => i.ok) && b.items.some(i => i.id === 2);

const b = pm.response.json(); pm.test("t", () => pm.expect(b.items.map(i => i.id)).to.include(2));

const b = pm.response.json(); pm.test("t", () => pm.expect(b.items.filter(i => i.price > 3)).to.have.lengthOf(1));

const b = pm.response.json(); const two = b.items.find(i => i.id === 2); pm.test("t", () => pm.expect(two.price).to.eql(4));

const b = pm.response.json(); pm.test("t", () => pm.expect(b.items.find(i => i.id === 3)).to.be.undefined);

const b = pm.response.json(); if (b.items.length > 0) tests["t"] = b.items[b.items.length - 1].id === 2;

const b = pm.response.json(); tests["t"] = Object.keys(b.user).length === 2 && b.tags.indexOf("b") !== -1;

const b = pm.response.json(); pm.environment.set("seen", b.id); pm.test("t", () => pm.expect(pm.environment.get("seen")).to.eql(7));

postman.setEnvironmentVariable("text", JSON.parse(responseBody).id); tests["t"] = postman.getEnvironmentVariable("text") === "7";

pm.test("t", () => pm.expect(pm.response.json().id).to.eql(Number(pm.variables.get("seven"))));

pm.test("t", () => pm.expect(pm.response.json().id).to.eql(pm.variables.get("seven")));

pm.test("t", () => pm.response.to.have.jsonBody("user.role", "admin"));

pm.test("t", () => pm.response.to.have.jsonSchema({type: "object", required: ["id", "items"], properties: {id: {type: "integer", example: 1}, items: {type: "array", items: {required: ["price"]}}}}));

tests["t"] = tv4.validate(JSON.parse(responseBody), {type: "object", properties: {name: {type: "string", format: "email", required: false}, id: {const: 1}}});

const Ajv = require("ajv"); const valid = new Ajv().compile({required: ["name"]}); pm.test("t", () => pm.expect(valid(pm.response.json())).to.be.true);

eval(pm.variables.get("shared")); isSeven(pm.response.json().id);

pm.test("t", () => pm.expect(pm.response.json()).to.be.an("array"));

pm.test("t", () => pm.expect(new Date(pm.response.json().at).getTime()).to.be.below(Date.now()));

pm.test("t", () => pm.expect(pm.response.json().name).to.match(/^(?!Bob)/));

pm.test("t", () => pm.expect(CryptoJS.MD5(pm.response.text()).toString()).to.have.lengthOf(32));

const b = pm.response.json(); let last = 0; b.items.forEach(i => { pm.expect(i.id).to.be.above(last); last = i.id; });

const b = pm.response.json(); const user = b.user; delete user.role; pm.test("t", () => pm.expect(b.user.role).to.eql("admin"));

const b = pm.response.json(); b.items.forEach(i => { i.price = 0; }); b.items.forEach(i => pm.expect(i.price).to.be.above(0));

const b = pm.response.json(); (function (o) { o.id = 9; })(b); tests["t"] = b.id === 7;

const ids = pm.response.json().items.map(i => i.id); pm.test("t", () => pm.expect(new Set(ids).size).to.eql(ids.length));

const prices = pm.response.json().items.map(i => i.price); pm.test("t", () => pm.expect(prices).to.eql([...prices].sort((a, b) => a - b)));
