//! What each operation of an AWS service does, and to which kind of object, from its name.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::kind::{Kind, subject};
use crate::cloud::Lookup;
use crate::cloud::derived::Derived;
use crate::cloud::derived::correction::Effect;
use crate::cloud::model::{Shape, Type};
use crate::cloud::words::{Words, singular, split, stem, words};

const VERBS: [(Effect, &str); 6] = [
    (
        Effect::Create,
        "create register add allocate run import request provision publish subscribe upload purchase associate attach \
         authorize assign grant copy invite connect define issue restore launch claim share link verify",
    ),
    (Effect::Put, "put set enable activate configure apply start accept"),
    (
        Effect::Update,
        "update modify change replace reset stop pause resume suspend reboot rotate promote confirm",
    ),
    (
        Effect::Delete,
        "delete deregister remove release terminate unsubscribe disassociate detach revoke disable deactivate cancel \
         unassign reject deprovision disconnect unregister unshare unlink retire destroy",
    ),
    (Effect::Read, "get describe head lookup retrieve check view is read"),
    (Effect::List, "list search query scan"),
];
/// Verbs that name an object of their own.
const NOUNS: [(&str, &str); 4] = [
    ("associate disassociate", "association"),
    ("attach detach", "attachment"),
    ("subscribe unsubscribe", "subscription"),
    ("assign unassign", "assignment"),
];
/// How far into a request a field counts as one that a client sets.
const SETTABLE_DEPTH: usize = 4;

pub(super) struct Intent {
    pub effect: Effect,
    pub verb: String,
    pub kind: Kind,
    /// The kind without what follows `For` or `By`.
    pub head: Kind,
    /// The words of the request's fields that may name an object.
    references: Vec<Words>,
}

/// What the operations on one kind have in common.
#[derive(Default)]
pub(super) struct Usage {
    pub is_created: bool,
    pub is_written: bool,
    pub is_read: bool,
    /// Whether some operation reads a single object.
    pub is_read_alone: bool,
    pub is_deleted: bool,
    /// The stems of the fields that its reads and deletes require.
    pub keys: HashSet<String>,
    /// The positions of its operations.
    pub operations: Vec<usize>,
}

pub(in crate::cloud::derived) struct Plan {
    pub(super) intents: Vec<Intent>,
    usages: HashMap<Arc<str>, Usage>,
    unused: Usage,
    /// For each [`base`] of a field, the positions of the writes that take it.
    setters: HashMap<String, Vec<usize>>,
}

fn is_among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

impl Intent {
    fn of(action: &str) -> Self {
        let parts = split(action);
        let is_batch = parts.first() == Some(&"Batch");
        let parts = &parts[usize::from(parts.len() > 1 && (is_batch || parts[0] == "Admin"))..];
        let (verb, noun) =
            parts.split_first().map_or((String::new(), parts), |(it, rest)| (it.to_lowercase(), rest));
        let noun = noun.strip_suffix(&["With", "Tags"]).unwrap_or(noun);
        let head = noun.split(|part| is_among(part, "For By In Of From To With")).next().unwrap_or_default();
        let is_plural = head.iter().rfind(|part| !part.starts_with('V') || part.len() > 2);
        let is_plural = is_plural.is_some_and(|last| singular(&last.to_lowercase()) != last.to_lowercase());
        let implied = NOUNS.iter().find(|(verbs, _)| is_among(&verb, verbs)).map_or("", |(_, noun)| noun);
        let kind = |parts: &[&str]| Kind::named(&format!("{} {implied}", parts.join(" ")));
        let own = words(&head.join(" "));
        let is_about_tags = own.last().is_some_and(|last| last == "tag")
            && own.iter().all(|it| it != "lf" && it != "allocation");
        let effect = match VERBS.iter().find(|(_, verbs)| is_among(&verb, verbs)).map(|(effect, _)| *effect) {
            _ if verb == "tag" => Effect::Tag,
            _ if verb == "untag" => Effect::Untag,
            Some(Effect::Read | Effect::List) if is_about_tags => Effect::ListTags,
            Some(Effect::Delete) if is_about_tags => Effect::Untag,
            Some(_) if is_about_tags => Effect::Tag,
            Some(Effect::Read) if is_plural || is_batch => Effect::List,
            effect => effect.unwrap_or(Effect::Nothing),
        };
        Self { effect, kind: kind(noun), head: kind(head), verb, references: Vec::new() }
    }
}

/// The same for `KmsKeyId`, `KmsKeyArn` and `KmsKey`, since a reply may give in one form what was sent in another.
fn base(name: &[String]) -> String {
    match name {
        [rest @ .., last] if !rest.is_empty() && is_among(last, "id arn name config") => rest.concat(),
        _ => name.concat(),
    }
}

fn add_settable(shape: Type, depth: usize, stems: &mut HashSet<String>, seen: &mut HashSet<*const Shape>) {
    let shape = shape.element().unwrap_or(shape);
    if depth > 0 && seen.insert(shape.shape()) {
        for field in shape.fields() {
            stems.insert(base(&words(&field.name)));
            add_settable(shape.of(field), depth - 1, stems, seen);
        }
    }
}

impl Plan {
    pub fn new(derived: &Derived) -> Self {
        let service = &derived.service;
        let mut plan = Self {
            intents: Vec::new(),
            usages: HashMap::new(),
            unused: Usage::default(),
            setters: HashMap::new(),
        };
        for (at, operation) in service.operations.iter().enumerate() {
            let (mut intent, correction) =
                (Intent::of(operation.name.rsplit('.').next().unwrap_or_default()), derived.correction(at));
            intent.effect = correction.effect.unwrap_or(intent.effect);
            if let Some(kind) = &correction.kind {
                (intent.kind, intent.head) = (Kind::named(kind), Kind::named(kind));
            }
            let further =
                correction.also.iter().filter_map(|it| Some((it.effect?, Kind::named(it.kind.as_ref()?))));
            for (effect, kind) in further.chain([(intent.effect, intent.kind.clone())]) {
                let usage = plan.usages.entry(kind.key).or_default();
                usage.is_created |= effect == Effect::Create;
                usage.is_written |= matches!(effect, Effect::Create | Effect::Put | Effect::Update);
                usage.is_read_alone |= effect == Effect::Read;
                usage.is_deleted |= effect == Effect::Delete;
                usage.is_read |= matches!(effect, Effect::Read | Effect::List);
            }
            let usage = plan.usages.entry(intent.kind.key.clone()).or_default();
            usage.operations.push(at);
            if let Some(request) = service.request(operation) {
                intent.references =
                    request.fields().iter().map(|it| words(&it.name)).filter(|it| it.len() > 1).collect();
                if matches!(intent.effect, Effect::Read | Effect::Delete) {
                    usage
                        .keys
                        .extend(request.fields().iter().filter(|it| it.required).map(|it| stem(&it.name)));
                }
                let only_deletes = intent.effect == Effect::Delete && correction.also.is_empty();
                if !only_deletes && !matches!(intent.effect, Effect::Read | Effect::List | Effect::ListTags) {
                    let mut taken = HashSet::new();
                    add_settable(request, SETTABLE_DEPTH, &mut taken, &mut HashSet::new());
                    for base in taken {
                        plan.setters.entry(base).or_default().push(at);
                    }
                }
            }
            plan.intents.push(intent);
        }
        plan
    }

    pub fn is_read(&self, at: usize) -> bool {
        matches!(self.intents[at].effect, Effect::Read | Effect::List | Effect::ListTags)
    }

    /// Whether a data source is named after what the operation reads.
    pub fn is_for(&self, at: usize, lookup: &Lookup) -> bool {
        let intent = &self.intents[at];
        // `GetGroupId` finds a group, `ListStackSummaries` a stack, and `DescribePrefixLists` a prefix list.
        let whole = intent.head.words.strip_suffix(&["id".to_string()]).unwrap_or(&intent.head.words);
        intent.effect != Effect::ListTags
            && (lookup.is_for(whole) || lookup.is_for(&subject(&whole.join(" "))))
    }

    /// The writes that have to do with `kind` and take a field of this name.
    pub(super) fn setters(&self, kind: &Kind, name: &[String]) -> impl Iterator<Item = &Intent> {
        let setters = self.setters.get(&base(name)).into_iter().flatten().map(|at| &self.intents[*at]);
        setters.filter(|it| {
            it.kind.shared(&kind.words) > 0 || it.references.iter().any(|name| kind.naming(name).is_some())
        })
    }

    pub(super) fn is_settable(&self, kind: &Kind, name: &[String]) -> bool {
        self.setters(kind, name).next().is_some()
    }

    /// Whether a client can give a field when it makes an object. If it has not, it expects nothing there.
    pub(super) fn is_set_at_first(&self, kind: &Kind, name: &[String]) -> bool {
        self.setters(kind, name).any(|it| it.effect == Effect::Create && it.kind.key == kind.key)
    }

    pub(super) fn usage(&self, kind: &Kind) -> &Usage {
        self.usages.get(&kind.key).unwrap_or(&self.unused)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_operations_name_gives_its_effect_and_its_kind() {
        for (action, effect, key) in [
            ("CreateDBInstance", Effect::Create, "db instance"),
            ("DescribeDBInstances", Effect::List, "db instance"),
            ("BatchGetProjects", Effect::List, "project"),
            ("AdminGetUser", Effect::Read, "user"),
            ("AttachRolePolicy", Effect::Create, "attachment policy role"),
            ("ListAttachedRolePolicies", Effect::List, "attachment policy role"),
            ("RemoveRoleFromInstanceProfile", Effect::Delete, "instance profile role"),
            ("Unsubscribe", Effect::Delete, "subscription"),
            ("PutBucketTagging", Effect::Tag, "bucket tag"),
            ("ListTagsForResource", Effect::ListTags, "resource tag"),
            ("Invoke", Effect::Nothing, ""),
        ] {
            let intent = Intent::of(action);
            assert_eq!((intent.effect, &*intent.kind.key), (effect, key), "{action}");
        }
    }
}
