"""Git access. pygit2 handles trees and blobs; the git CLI does everything else."""
