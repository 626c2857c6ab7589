provider "google" {
  project = "example-project"
  region  = "europe-west1"
}

variable "changed" {
  default = false
}

resource "google_project" "more" {
  name            = "more"
  project_id      = "more-project"
  billing_account = "012345-6789AB-CDEF01"
  deletion_policy = "DELETE"
}

resource "google_project_service" "several" {
  for_each           = toset(["compute", "container"])
  service            = "${each.key}.googleapis.com"
  disable_on_destroy = true
}

resource "google_project_service" "alone" {
  project = google_project.more.project_id
  service = "dns.googleapis.com"
}

resource "google_compute_instance_template" "web" {
  name         = "web"
  machine_type = "e2-medium"

  disk {
    source_image = "projects/debian-cloud/global/images/family/debian-12"
  }

  network_interface {
    network = google_compute_network.main.id
  }

  scheduling {
    on_host_maintenance = "MIGRATE"
  }
}

resource "google_compute_network" "main" {
  name                    = "main"
  auto_create_subnetworks = false
}

resource "google_compute_subnetwork" "nodes" {
  name                     = "nodes"
  network                  = google_compute_network.main.id
  ip_cidr_range            = "10.0.0.0/20"
  private_ip_google_access = var.changed

  secondary_ip_range {
    range_name    = "pods"
    ip_cidr_range = "10.4.0.0/14"
  }
}

resource "google_compute_router" "main" {
  name    = "main"
  network = google_compute_network.main.id
}

resource "google_compute_router_nat" "main" {
  name                               = "main"
  router                             = google_compute_router.main.name
  nat_ip_allocate_option             = "AUTO_ONLY"
  source_subnetwork_ip_ranges_to_nat = "ALL_SUBNETWORKS_ALL_IP_RANGES"
}

resource "google_service_account" "worker" {
  account_id   = "worker"
  display_name = var.changed ? "The worker" : "Worker"
}

resource "google_project_iam_member" "logs" {
  project = "example-project"
  role    = "roles/logging.logWriter"
  member  = google_service_account.worker.member
}

resource "google_storage_bucket" "files" {
  name     = "example-files"
  location = "EU"
  labels   = { stage = var.changed ? "live" : "trial" }
}

resource "google_sql_database_instance" "main" {
  name                = "main"
  database_version    = "POSTGRES_16"
  deletion_protection = false

  settings {
    tier = var.changed ? "db-g1-small" : "db-f1-micro"
  }
}
