//! The vendors' packages that describe their APIs, each at the one release that the corrections are written for.

#[derive(Debug)]
pub(crate) struct Package {
    pub name: &'static str,
    pub version: &'static str,
    pub sha256: &'static str,
    pub origin: Origin,
    pub format: Format,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Origin {
    /// `folder` is where the descriptions are in the package.
    Conda { build: &'static str, folder: &'static str },
    /// A wheel in a Python package index.
    Wheel { folder: &'static str },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Botocore,
    Discovery,
    /// The sources of a generated client, which do not say where the service is.
    IonosSdk {
        service: &'static str,
        host: &'static str,
        root: &'static str,
    },
    LinodeCli,
}

impl Format {
    /// A glob over the hosts of a package that describes one service.
    pub fn host(self) -> Option<&'static str> {
        match self {
            Self::IonosSdk { host, .. } => Some(host),
            Self::LinodeCli => Some("api.linode.com"),
            Self::Botocore | Self::Discovery => None,
        }
    }

    /// What the names of that service's operations start with.
    pub fn service(self) -> Option<&'static str> {
        match self {
            Self::IonosSdk { service, .. } => Some(service),
            Self::LinodeCli => Some("linode"),
            Self::Botocore | Self::Discovery => None,
        }
    }

    /// Whether a loader reads a file with this name.
    pub fn reads(self, file: &str) -> bool {
        match self {
            Self::Botocore => ["service-2.json", "waiters-2.json"].contains(&file),
            Self::Discovery => file.ends_with(".json"),
            Self::IonosSdk { .. } => file.ends_with(".py"),
            Self::LinodeCli => file == "data-3",
        }
    }
}

pub(crate) const AWS: &[Package] = &[Package {
    name: "botocore",
    version: "1.43.107",
    sha256: "fdc47c7cda8994c15887afd2dc99802558c59d131b1d74e226d35d06b92b3918",
    origin: Origin::Conda { build: "pyhd8ed1ab_0", folder: "site-packages/botocore/data" },
    format: Format::Botocore,
}];

pub(crate) const GOOGLE: &[Package] = &[Package {
    name: "google-api-python-client",
    version: "2.193.0",
    sha256: "9d0999c3f94fff30e40c661643c939993a98b51ec7cb280359227dd1db4c83be",
    origin: Origin::Conda {
        build: "pyh332efcf_0",
        folder: "site-packages/googleapiclient/discovery_cache/documents",
    },
    format: Format::Discovery,
}];

pub(crate) const LINODE: &[Package] = &[Package {
    name: "linode_cli",
    version: "5.69.0",
    sha256: "5bb34470a004d2752015ce6dad15a4375c7382a9a010604d8935a282096d970b",
    origin: Origin::Wheel { folder: "linodecli" },
    format: Format::LinodeCli,
}];

macro_rules! ionos_sdks {
    ($($name:literal $version:literal $service:literal $host:literal $root:literal $sha256:literal;)*) => {
        &[$(Package {
            name: $name,
            version: $version,
            sha256: $sha256,
            origin: Origin::Wheel { folder: $name },
            format: Format::IonosSdk { service: $service, host: $host, root: $root },
        },)*]
    };
}

pub(crate) const IONOS: &[Package] = ionos_sdks! {
    "ionoscloud" "6.1.13" "ionos" "api.ionos.com" "/cloudapi/v6"
        "d12dcd699eab0d8ec853b464971c57f484c3ba0777e866229819f5f139068788";
    "ionoscloud_cdn" "1.0.0b2" "ionos-cdn" "cdn.*.ionos.com" ""
        "ce546d9cd3c8e4964dc6782e540154b67f8a821ad5f8829dca2c38f0c18d9ac1";
    "ionoscloud_cert_manager" "3.0.0" "ionos-certificates" "certificate-manager.*.ionos.com" ""
        "d81700fddc332ae69e39291ca2f8cfba114aa7f3f13222f08108f0b260546cf7";
    "ionoscloud_container_registry" "2.0.0" "ionos-registries" "api.ionos.com" "/containerregistries"
        "e3e0f066c92de5681a58500f9740c20de2ec2cabbd29cc405fb9a7f4635a6163";
    "ionoscloud_dbaas_mariadb" "2.0.0" "ionos-mariadb" "mariadb.*.ionos.com" ""
        "3d7119da9179cf44af32b7f19f61dd72177ab7c7065aedd9cf4ae8519be36dfe";
    "ionoscloud_dbaas_mongo" "2.0.0b1" "ionos-mongodb" "api.ionos.com" "/databases/mongodb"
        "9a1e1b0c24a008e7b9f8db5ca5848a6cc2957f6655fc84137bb57cd0415dc31d";
    "ionoscloud_dbaas_postgres" "2.0.0b1" "ionos-postgresql" "api.ionos.com" "/databases/postgresql"
        "2b4d8f044d71ff689f945a575c2d1ac3cd5264152403a53f0be3967e919869ca";
    "ionoscloud_dns" "2.0.0" "ionos-dns" "dns.*.ionos.com" ""
        "dc04e6903a518c5fbcde2f16a8f662dfb62482309d0572b5462357440b8b72b4";
    "ionoscloud_kafka" "1.0.0b1" "ionos-kafka" "kafka.*.ionos.com" ""
        "28c2007a8063b4b00aee671aa7ff0575e25b8ea2ebc6a1cb8deb5efaadb768d6";
    "ionoscloud_logging" "2.0.0" "ionos-logging" "logging.*.ionos.com" ""
        "5c522af5789ad414d84fe3170caea47212697f82466c5fd698e3cf6f1d36c897";
    "ionoscloud_object_storage_management" "2.0.0" "ionos-storage" "s3.ionos.com" ""
        "219c791c2f61654491d3d3883948559b7a91afad625dd8ec571ab2e35da1a0c5";
    "ionoscloud_vm_autoscaling" "2.0.0" "ionos-autoscaling" "api.ionos.com" "/autoscaling"
        "cc9aee650ca3262123d7d7a50d8c802d38176cf96d7b6ea5dcc7d89eaca6d3da";
    "ionoscloud_vpn" "1.0.0b1" "ionos-vpn" "vpn.*.ionos.com" ""
        "54d9da2f84d7555e33b5f798e72e2a83b9ca9bc8cb7ffe94b15e82e083d89139";
};

pub(crate) fn all() -> impl Iterator<Item = &'static Package> {
    [AWS, GOOGLE, IONOS, LINODE].into_iter().flatten()
}

pub(crate) fn named(name: &str) -> Option<&'static Package> {
    all().find(|package| package.name == name)
}
