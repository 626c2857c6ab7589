//! A summary as one HTML page, which needs no other file and no script.

use std::collections::BTreeMap;
use std::time::Duration;

use super::case_result::TypeReach;
use super::corpus::Identity;
use super::summary::{Mode, Reported, Summary, TypeSummary};
use crate::base::json::items;
use crate::oracle::show_time;
use crate::report::timeline::escape;

const STYLE: &str = concat!(include_str!("../report/palette.css"), include_str!("page.css"));
/// Families start open as long as they show no more findings than this together.
const FEW: usize = 12;

/// `packages` has, for each of the provider's packages, how many blocks were reached and how many there are.
pub(super) fn render(summary: &Summary, packages: &BTreeMap<String, (u64, u64)>) -> String {
    // The providers matter more than the CLI, which is listed first.
    let binaries = items(&summary.binaries).iter().rev().map(|it| {
        let text = |field: &str| it[field].as_str().unwrap_or_default();
        format!("{} {}", text("name"), text("version"))
    });
    let binaries = escape(&Vec::from_iter(binaries).join(", "));
    let body = [heading(summary, &binaries), findings(summary), types(summary), coverage(packages)].concat();
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>provoke fuzz: {binaries}</title>\n<style>\n{STYLE}</style>\n{body}</html>\n"
    )
}

fn percent(part: u64, whole: u64) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

fn heading(summary: &Summary, binaries: &str) -> String {
    let time = |seconds: f64| show_time(Duration::try_from_secs_f64(seconds).unwrap_or_default());
    let confirmed = || summary.findings.iter().filter(|reported| reported.confirmed);
    let new = confirmed().filter(|reported| reported.new).count();
    let known = confirmed().count() - new;
    let beside = if known == 0 { String::new() } else { format!(", and {known} known") };
    let mut figures = vec![(new.to_string(), format!("<a href=\"#findings\">new findings</a>{beside}"))];
    for (mode, name) in [(Mode::Resource, "resource types"), (Mode::Data, "data sources")] {
        let [all, valid] = [TypeReach::None, TypeReach::Validated].map(|least| summary.reaching(mode, least));
        figures.extend(
            (all > 0)
                .then(|| (format!("{valid} of {all}"), format!("<a href=\"#types\">{name}</a> validate"))),
        );
    }
    figures.push((summary.cases.to_string(), format!("cases in {}", time(summary.search_seconds))));
    figures.extend(summary.coverage.iter().map(|it| {
        (
            format!("{:.0}%", percent(it.reached.into(), it.blocks.into())),
            format!("of {} <a href=\"#coverage\">blocks</a> reached", it.blocks),
        )
    }));
    let figures: String =
        figures.iter().map(|(figure, what)| format!("<p><b>{figure}</b>{what}</p>")).collect();
    let warnings = [
        (
            summary.partial,
            "These results are partial: the run was killed, has failed or is still going.".into(),
        ),
        (summary.interrupted, "The search was interrupted.".into()),
        (
            summary.unexamined > 0,
            format!("There was no time to confirm {} more findings.", summary.unexamined),
        ),
    ];
    let warnings = warnings.into_iter().filter(|(holds, _)| *holds);
    let warnings: String =
        warnings.map(|(_, text): (_, String)| format!("<p class=\"warning\">{text}</p>\n")).collect();
    format!(
        "<h1>provoke fuzz: {binaries}</h1>\n<p><small>{} in all, with seed {}. {} tasks of the sweep are left.</small></p>\n\
         {warnings}<div class=\"figures\">{figures}</div>\n",
        time(summary.wall_seconds),
        summary.seed,
        summary.sweep_left,
    )
}

fn finding(reported: &Reported) -> String {
    let Reported { finding, portrait, .. } = reported;
    let tags = [
        (!reported.new, "known".into()),
        (portrait.listed, "in provoke's list".into()),
        (reported.grounds.guessed, "guessed API".into()),
        (!reported.confirmed, format!("shown in {} of {} runs", reported.reproduced, reported.runs)),
    ];
    let tags = tags.into_iter().filter(|(holds, _)| *holds);
    let tags: String =
        tags.map(|(_, text): (_, String)| format!(" <span class=\"tag\">{text}</span>")).collect();
    // The folder may be moved as a whole.
    let parts: Vec<_> = reported.scenario.iter().map(|part| part.to_string_lossy()).collect();
    let folder = escape(&parts[parts.len().saturating_sub(2)..].join("/"));
    let hcl = if portrait.hcl.is_empty() {
        String::new()
    } else {
        format!("<pre>{}</pre>", escape(portrait.hcl.trim_end()))
    };
    format!(
        "<div class=\"finding{}\"><div><p><b>{}</b>{tags}</p><p>Site: <code>{}</code></p><p>Trigger: <code>{}</code></p>\
         <p><small>{}: {}</small></p><p><small><a href=\"{folder}/scenario.hcl\">{folder}</a></small></p></div>{hcl}</div>\n",
        if reported.new && reported.confirmed { "" } else { " known" },
        escape(finding.resource_type.as_deref().unwrap_or("the provider")),
        escape(&finding.site),
        escape(&finding.trigger),
        finding.kind,
        escape(&finding.signature),
    )
}

fn family(count: usize, title: &str, note: &str, is_open: bool, members: &str) -> String {
    let open = if is_open { " open" } else { "" };
    format!(
        "<details class=\"family\"{open}><summary><b>{count}</b> {title} <span class=\"tag\">{note}</span></summary>\n{members}</details>\n"
    )
}

fn findings(summary: &Summary) -> String {
    let all = |members: &[&Reported]| members.iter().map(|reported| finding(reported)).collect::<String>();
    let (mut html, mut shown) = (String::new(), 0);
    for ((likelihood, name), members) in summary.families() {
        shown += members.len();
        let is_open = shown <= FEW;
        html +=
            &family(members.len(), &format!("from {name}"), &likelihood.to_string(), is_open, &all(&members));
    }
    let unconfirmed: Vec<&Reported> =
        summary.findings.iter().filter(|reported| !reported.confirmed).collect();
    if !unconfirmed.is_empty() {
        html += &family(
            unconfirmed.len(),
            "that the CLI did not show each time",
            "unconfirmed",
            false,
            &all(&unconfirmed),
        );
    }
    let named = |it: &Identity| format!("<p><code>{}: {}</code></p>\n", it.kind, escape(&it.signature));
    if !summary.fixed.is_empty() {
        let fixed: String = summary.fixed.iter().map(named).collect();
        html += &family(summary.fixed.len(), "whose cases no longer show them", "fixed", false, &fixed);
    }
    format!(
        "<h2 id=\"findings\">Findings</h2>\n{}",
        if html.is_empty() { "<p>There are none.</p>\n" } else { &html }
    )
}

/// A provider's types are named for their services, after its own name.
fn service(resource_type: &str) -> &str {
    resource_type.split('_').nth(1).unwrap_or(resource_type)
}

fn types(summary: &Summary) -> String {
    let mut services = BTreeMap::<&str, Vec<&TypeSummary>>::new();
    for it in &summary.types {
        services.entry(service(&it.name)).or_default().push(it);
    }
    let found = |is_its: &dyn Fn(&str) -> bool| {
        let confirmed = summary.findings.iter().filter(|reported| reported.confirmed);
        confirmed.filter(|reported| reported.finding.resource_type.as_deref().is_some_and(is_its)).count()
    };
    let mark = |reach: TypeReach| format!("<i class=\"{0}\"></i>{0}", reach.name());
    let mut html = format!(
        "<h2 id=\"types\">How far each type got</h2>\n<p><small>{}</small></p>\n",
        TypeReach::ALL.map(mark).join(" &nbsp; ")
    );
    for (name, members) in &services {
        let part = |reach: &TypeReach| {
            let count = members.iter().filter(|it| it.reach == *reach).count();
            (count > 0).then(|| {
                format!("<i class=\"{0}\" style=\"flex:{count}\" title=\"{count} {0}\"></i>", reach.name())
            })
        };
        let row = |it: &&TypeSummary| {
            let (prefix, obstacle) =
                (if it.mode == Mode::Data { "data." } else { "" }, it.obstacle.as_deref());
            let (name, obstacle) = (escape(&it.name), escape(obstacle.unwrap_or_default()));
            format!(
                "<tr><td><code>{prefix}{name}</code><td>{}<td><small>{obstacle}</small>\n",
                mark(it.reach)
            )
        };
        let findings = match found(&|resource_type| service(resource_type) == *name) {
            0 => String::new(),
            count => format!(", <span class=\"warning\">{count} found</span>"),
        };
        html += &format!(
            "<details><summary class=\"row\"><span>{}</span><span class=\"bar\">{}</span><small>{} type{}{findings}</small></summary>\n\
             <table>\n{}</table></details>\n",
            escape(name),
            TypeReach::ALL.iter().rev().filter_map(part).collect::<String>(),
            members.len(),
            if members.len() == 1 { "" } else { "s" },
            members.iter().map(row).collect::<String>(),
        );
    }
    if services.is_empty() { String::new() } else { html }
}

fn coverage(packages: &BTreeMap<String, (u64, u64)>) -> String {
    let row = |(package, (reached, blocks)): (&String, &(u64, u64))| {
        format!(
            "<div class=\"row\"><span>{}</span><span class=\"bar\"><i class=\"created\" style=\"width:{:.1}%\"></i></span>\
             <small>{reached} of {blocks} blocks</small></div>\n",
            escape(package),
            percent(*reached, *blocks),
        )
    };
    let rows: String = packages.iter().map(row).collect();
    if rows.is_empty() {
        rows
    } else {
        format!("<h2 id=\"coverage\">Coverage of the provider's packages</h2>\n{rows}")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn no_text_of_a_provider_becomes_markup_and_a_link_stays_within_the_folder() {
        let odd = "<script>\"";
        let finding = json!({"kind": "panic", "step": odd, "signature": odd, "site": odd, "trigger": odd, "hcl": odd,
            "resource_type": odd, "confirmed": true, "scenario": "/elsewhere/out/findings/one", "belief": "no-fault",
            "new": true, "runs": 1, "reproduced": 1, "family": "empty-block", "listed": true});
        let types = json!([{"name": odd, "mode": "data", "reach": "none", "obstacle": odd}]);
        let summary =
            json!({"findings": [finding], "types": types, "binaries": [{"name": odd, "version": "1"}]});
        let page = render(&serde_json::from_value(summary).unwrap(), &[(odd.into(), (1, 4))].into());
        assert!(!page.contains("<script") && !page.contains("elsewhere"), "{page}");
        for part in [
            "href=\"findings/one/scenario.hcl\"",
            "from an empty block",
            "in provoke's list",
            "0 of 1",
            "25.0%",
        ] {
            assert!(page.contains(part), "{part}");
        }
    }
}
