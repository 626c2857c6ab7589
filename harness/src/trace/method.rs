//! The names of a provider's methods, as plugin protocol 6 has them.

pub(crate) const SCHEMA: &str = "GetProviderSchema";
pub(crate) const IDENTITY_SCHEMAS: &str = "GetResourceIdentitySchemas";
pub(crate) const VALIDATE_PROVIDER: &str = "ValidateProviderConfig";
pub(crate) const CONFIGURE: &str = "ConfigureProvider";
pub(crate) const VALIDATE: &str = "ValidateResourceConfig";
pub(crate) const VALIDATE_DATA: &str = "ValidateDataResourceConfig";
pub(crate) const UPGRADE: &str = "UpgradeResourceState";
pub(crate) const READ: &str = "ReadResource";
pub(crate) const PLAN: &str = "PlanResourceChange";
pub(crate) const APPLY: &str = "ApplyResourceChange";
pub(crate) const IMPORT: &str = "ImportResourceState";
pub(crate) const READ_DATA: &str = "ReadDataSource";
pub(crate) const CALL_FUNCTION: &str = "CallFunction";
pub(crate) const STOP: &str = "StopProvider";

/// Whether the method only checks a block of the configuration.
pub(crate) fn is_validation(method: &str) -> bool {
    method.starts_with("Validate")
}
