//! JavaScript's global functions, and the libraries that Postman's sandbox has.

use skillflow_registry::is_in;

use super::Script;
use super::calls::argument;
use super::value::Js;
use crate::term::{Kind, Term};

impl Script<'_> {
    pub(super) fn library_call(&mut self, path: &str, arguments: &[Js]) -> Js {
        if let Some(name) = path.strip_prefix("assert").or(path.strip_prefix("chai.assert")) {
            return self.assert_call(name.trim_start_matches('.'), arguments);
        }
        let result =
            self.object_function(path, arguments).or_else(|| self.value_function(path, arguments).map(Js::from));
        result.unwrap_or_else(|| self.opaque(path, arguments))
    }

    /// The functions that give something other than data.
    fn object_function(&mut self, path: &str, arguments: &[Js]) -> Option<Js> {
        let first = argument(arguments, 0);
        Some(match (path, arguments) {
            ("require" | "pm.require", [_]) => match self.known_text(&first)?.as_str() {
                "lodash" => Js::Host("_".into()),
                "ajv" => Js::Host("Ajv".into()),
                "crypto-js" => Js::Host("CryptoJS".into()),
                name if is_in(
                    "assert atob btoa chai cheerio moment tv4 uuid url querystring xml2js buffer path util",
                    name,
                ) =>
                {
                    Js::Host(name.into())
                }
                name => Js::Foreign(name.into()),
            },
            ("Set", [_]) => {
                let size = self.term(&first).method("distinct", Vec::new()).apply("size");
                self.object(vec![("size".into(), size.into())])
            }
            ("Ajv", _) => Js::Host("ajv".into()),
            ("ajv.compile", [_]) => Js::Validator(self.term(&first)),
            ("JSON.parse", [_]) => {
                let text = self.data(&first).as_text();
                self.parse_json(text)
            }
            ("RegExp", [_, flags @ ..]) => {
                let flags = flags.first().map_or(Some(String::new()), |own| self.known_text(own))?;
                Js::Regex(self.known_text(&first)?.into(), flags.into())
            }
            ("Date", []) => Js::Date(self.now()),
            ("Date", [Js::Date(_)]) => first,
            ("Date", [_]) => Js::Date(self.term(&first).apply("epoch_ms")),
            ("Object.keys" | "_.keys", [_]) => self.keys(&first),
            ("Object.values", [_]) => {
                let entries = self.entries(&first)?;
                self.array(entries.into_iter().map(|(_, value)| value).collect())
            }
            ("Object.entries", [_]) => {
                let entries = self.entries(&first)?.into_iter();
                let pairs =
                    Vec::from_iter(entries.map(|(name, value)| self.array(vec![Term::from(name).into(), value])));
                self.array(pairs)
            }
            ("_.get", [_, path]) => {
                let (holder, path) = (self.data(&first), self.known_text(path)?);
                let found = super::chai::json_at(holder.value, &path);
                Js::Data(super::value::Data { defined: holder.defined.and(found.defined), ..found })
            }
            (_, [_, function]) if function.is_callable() => {
                self.array_method(&first, path.strip_prefix("_.")?, &arguments[1..])?
            }
            _ => return None,
        })
    }

    fn value_function(&mut self, path: &str, arguments: &[Js]) -> Option<Term> {
        let first = argument(arguments, 0);
        Some(match (path, arguments) {
            ("JSON.stringify", [_]) => self.term(&first).into_json_text(),
            ("Array.isArray" | "_.isArray", [_]) => self.data(&first).meets(|own| own.is_of_type("array")),
            ("_.isString", [_]) => self.data(&first).meets(|own| own.is_of_type("string")),
            ("_.isNumber" | "Number.isFinite", [_]) => self.data(&first).meets(|own| own.is_of_type("number")),
            ("Number.isInteger" | "_.isInteger", [_]) => self.data(&first).meets(|own| own.apply("is_integer")),
            ("_.isEqual", [_, other]) => self.data(&first).equals(&self.data(other)),
            ("Object.hasOwn" | "Object.prototype.hasOwnProperty.call", [_, key]) => {
                self.term(&first).has(self.term(key))
            }
            ("Boolean", [_]) => self.truthy(&first),
            ("String", [_]) => self.data(&first).as_text(),
            // On a text such as "12px", the plan fails where JavaScript reads 12.
            ("Number" | "parseFloat" | "Number.parseFloat", [_]) => self.number(&first),
            ("parseInt" | "Number.parseInt", [_, radix @ ..])
                if radix.iter().all(|own| self.term(own) == 10.into()) =>
            {
                let number = self.number(&first);
                let negated = Term::from(0).operate("-", Term::from(0).operate("-", number.clone()).apply("floor"));
                let is_whole =
                    number.in_environment(0).value().is_some_and(|own| own.is_i64()) && number.steps().is_empty();
                if is_whole { number } else { number.clone().operate("<", 0).choose(negated, number.apply("floor")) }
            }
            ("Math.floor", [_]) => self.number(&first).apply("floor"),
            ("Math.round", [_]) => self.number(&first).operate("+", 0.5).apply("floor"),
            ("Math.ceil", [_]) => {
                Term::from(0).operate("-", Term::from(0).operate("-", self.number(&first)).apply("floor"))
            }
            ("Math.abs", [_]) => {
                let number = self.number(&first);
                number.clone().operate("<", 0).choose(Term::from(0).operate("-", number.clone()), number)
            }
            ("Math.random", []) => self.random("int").operate("/", 1_000_000_000),
            ("_.random", [_, high]) => {
                let (low, high) = (self.number(&first), self.number(high));
                let count = high.operate("-", low.clone()).operate("+", 1);
                low.operate("+", self.random("int").operate("%", count))
            }
            ("Date.now", []) => self.now(),
            ("uuid" | "uuid.v4", []) => self.random("uuid"),
            ("btoa", [_]) => self.data(&first).as_text().apply("base64"),
            ("encodeURIComponent", [_]) => self.data(&first).as_text().apply("url_encode"),
            ("tv4.validate", [_, schema]) => {
                let schema = self.term(schema);
                self.fits(&first, &schema, false)
            }
            ("ajv.validate", [_, value]) => {
                let schema = self.term(&first);
                self.fits(value, &schema, true)
            }
            _ => return None,
        })
        .filter(|term| *term.kind() != Kind::Missing)
    }

    /// Node's `assert`, and Chai's.
    fn assert_call(&mut self, name: &str, arguments: &[Js]) -> Js {
        let (first, second) = (argument(arguments, 0), argument(arguments, 1));
        let condition = match name {
            "" | "ok" | "isOk" => self.truthy(&first),
            "equal" => self.loosely_equal(&first, &second),
            "notEqual" => self.loosely_equal(&first, &second).not(),
            "strictEqual" => self.strictly_equal(&first, &second),
            "notStrictEqual" => self.strictly_equal(&first, &second).not(),
            "deepStrictEqual" => self.data(&first).equals(&self.data(&second)),
            "isTrue" | "isFalse" => self.data(&first).meets(|own| own.same(name == "isTrue")),
            _ => Term::unknown(format!("`assert.{name}` is not translated")),
        };
        self.check(condition);
        Js::undefined()
    }
}
