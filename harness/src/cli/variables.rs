//! `--var` and `--var-file`, whose order among each other counts.

use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Command};

use crate::scenario::Given;

const FLAGS: [&str; 2] = ["var", "var-file"];

#[derive(Default)]
pub(super) struct Variables(pub Vec<Given>);

impl clap::Args for Variables {
    fn augment_args(command: Command) -> Command {
        let [variable, file] = FLAGS.map(|name| Arg::new(name).long(name).action(ArgAction::Append));
        let variable = variable.value_name("NAME=VALUE").value_parser(|text: &str| Given::variable(text));
        let file = file.value_name("FILE").value_parser(PathBufValueParser::new().map(Given::File));
        command
            .arg(variable.help("Set a variable in every step"))
            .arg(file.help("Set the variables in a file"))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Variables {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut given: Vec<(usize, &Given)> = Vec::new();
        for flag in FLAGS {
            given.extend(
                matches
                    .indices_of(flag)
                    .into_iter()
                    .flatten()
                    .zip(matches.get_many(flag).into_iter().flatten()),
            );
        }
        given.sort_by_key(|(index, _)| *index);
        Ok(Self(given.into_iter().map(|(_, it)| it.clone()).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}
